"""Find place phrases in a sentence's words, and read each as atoms."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache

from rad_ie import lexicon
from rad_ie.places import segments
from rad_ie.places.atoms import LEVELS, Atoms, organ_of, side_of

# A phrase's first word, the one after its last, and its atoms.
Run = tuple[int, int, list[str]]

_MOST_FILLERS = 5
_PARTS = frozenset(("lobe", "segment", "quadrant"))
_SIDED = frozenset(("left", "right", "bilateral", "same_side", "other_side", "any_side"))
_OPPOSITE = {"left": "right", "right": "left"}


def _is_adverb(words: Sequence[str], index: int) -> bool:
    """As in "right behind the nipple", and not "on the right behind the nipple"."""
    return (
        words[index] == "right"
        and not lexicon.word_set("after_adverb_right").isdisjoint(words[index + 1 : index + 2])
        and "the" not in words[max(index - 1, 0) : index]
    )


def _terms(words: Sequence[str]) -> Iterator[Run]:
    end, in_segments = 0, False
    for first, last, key in lexicon.phrases("places").find(words):
        if key == "ignore" or first < end or _is_adverb(words, first):
            continue
        atoms = key.split()
        if key.startswith("segment"):
            last, levels = segments.numbers_from(words, last - (key == "segment_code"))
            if not levels:
                first, levels = segments.ordinals_before(words, first, end)
            atoms, in_segments = ["segment", *levels], bool(levels)
        elif in_segments and key in _OPPOSITE and words[end] in (",", "and"):
            # The noun is left out in "segment 2 on the right and 3 on the left".
            stop, levels = segments.numbers_from(words, end)
            if levels and list(words[stop:first]) in (["on", "the"], ["of", "the"]):
                first, atoms = end + 1, ["segment", *levels, *atoms]
        end = last
        yield first, last, atoms


def _goes_on(earlier: Atoms, gap: list[str], atoms: Atoms) -> bool:
    if len(gap) <= _MOST_FILLERS and lexicon.word_set("place_fillers").issuperset(gap):
        return True
    if gap == ["on", "the"]:
        return atoms[-1] in _OPPOSITE and _SIDED.isdisjoint(earlier)
    return gap in ([","], ["and"]) and earlier[-1] in LEVELS and atoms[0] in ("outer", "inner")


def _is_both_lobes(earlier: Atoms, atoms: Atoms) -> bool:
    """A side has one lower lobe, so "the lower lobes" are both, unless they end a list."""
    ends_list = "lobe" not in earlier and any(atom in LEVELS for atom in earlier[-1:])
    return (
        "plural" in atoms
        and "lobe" in atoms
        and any(level in atoms for level in LEVELS)
        and _SIDED.isdisjoint(atoms)
        and not ends_list
    )


def find_places(words: Sequence[str]) -> list[Run]:
    """Return each run of place words. A conjunction ends a run."""
    runs: list[Run] = []
    for first, last, atoms in _terms(words):
        if runs and _goes_on(runs[-1][2], list(words[runs[-1][1] : first]), atoms):
            runs[-1] = (runs[-1][0], last, runs[-1][2] + atoms)
        else:
            runs.append((first, last, atoms))
    earlier: Atoms = ()
    for *_, atoms in runs:
        if _is_both_lobes(earlier, atoms):
            atoms.append("bilateral")
        elif atoms[-2:] == ["middle", "lobe"] and _SIDED.isdisjoint(atoms):
            atoms.append("right")
        earlier = atoms
    return runs


@cache
def _single_words() -> dict[str, list[str]]:
    terms = ((term, key) for key, terms in lexicon.table("places").items() for term in terms)
    return {term: key.split() for term, key in terms if " " not in term and len(term) > 4}


@lru_cache(maxsize=10_000)
def _closest_atoms(word: str) -> list[str]:
    known = _single_words()
    close = get_close_matches(word, [term for term in known if term[0] == word[0]], 1, 0.8)
    # A side that is rightly spelled was left out on purpose.
    return known[close[0]] if close and word not in _OPPOSITE else []


def guess_atoms(words: Sequence[str]) -> list[str]:
    """Read a phrase that the model took for a place and the lexicon didn't: often a misspelling."""
    return [atom for word in words if len(word) > 4 for atom in _closest_atoms(word)]


def resolve_references(phrases: Iterable[list[str]]) -> Iterator[list[str]]:
    """Give "the other breast" its side and "the same lobe" its place, from the phrases before.
    "All lobes" are on both sides, unless the phrase goes on to name one."""
    meanings = {"any_side": ["bilateral"]}
    # "The other lung" is not the one across from a rib that was named since.
    by_organ: dict[str | None, dict[str, list[str]]] = {}
    for atoms in phrases:
        side, organ = side_of(atoms), organ_of(atoms)
        own = meanings | by_organ[organ] if organ and organ in by_organ else meanings
        yield atoms if side else [a for atom in atoms for a in own.get(atom, [atom])]
        if side in _OPPOSITE:
            by_organ[organ] = {"same_side": [side], "other_side": [_OPPOSITE[side]]}
            meanings |= by_organ[organ]
        if not _PARTS.isdisjoint(atoms):
            meanings["same_place"] = atoms
