"""Find place phrases, and turn them into a side, sites, an organ and a node station.

A phrase is read as a list of atoms ("left", "upper", "lobe"). What they mean depends on the organ
of the finding: "upper" alone is a site in the breast and none in the lung.
"""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache

from rad_ie import lexicon
from rad_ie.vocabulary import ORGANS, SIDES, SITES, STATIONS

Atoms = Sequence[str]

_LEVELS = ("upper", "middle", "lower")
_LOBES = {
    ("right", "upper"): "RUL",
    ("right", "middle"): "RML",
    ("right", "lower"): "RLL",
    ("left", "upper"): "LUL",
    ("left", "middle"): "LUL",
    ("left", "lower"): "LLL",
}
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_SEGMENT_LEVELS = {
    name: "upper" if number <= 3 else "middle" if number <= 5 else "lower"
    for number, roman in enumerate(_ROMAN, 1)
    for name in (str(number), roman)
}
_SEGMENT_JOINERS = frozenset((",", "and", "+", "/", "-", "&", "s"))
_NO_SEGMENT = frozenset(("mm", "cm", "x", "nodules"))
_MOST_FILLERS = 5
_PARTS = frozenset(("lobe", "segment", "quadrant"))
_OPPOSITE = {"left": "right", "right": "left"}
_SIDES, _ORGANS, _STATIONS = frozenset(SIDES), frozenset(ORGANS), frozenset(STATIONS)


def _segment_numbers(words: Sequence[str], index: int) -> tuple[int, list[str]]:
    """Read "8, 9 and 10" from `index`. Return where it ends, and an atom for each lobe."""
    end, atoms = index, []
    for position in range(index, min(index + 16, len(words))):
        word = words[position]
        if word in _SEGMENT_LEVELS and _NO_SEGMENT.isdisjoint(words[position + 1 : position + 2]):
            end = position + 1
            atoms.append(f"segment_{_SEGMENT_LEVELS[word]}")
        elif word not in _SEGMENT_JOINERS:
            break
    return end, atoms


def find_places(words: Sequence[str]) -> list[tuple[int, int, list[str]]]:
    """Return (first, last, atoms) for each run of place words. A conjunction ends a run."""
    fillers = lexicon.word_set("place_fillers")
    runs: list[tuple[int, int, list[str]]] = []
    for first, last, key in lexicon.phrases("places").find(words):
        if key == "ignore" or (runs and first < runs[-1][1]):
            continue
        atoms = key.split()
        if key.startswith("segment"):
            last, levels = _segment_numbers(words, last - (key == "segment_code"))
            atoms = ["segment", *levels]
        if runs and first - runs[-1][1] <= _MOST_FILLERS:
            start, end, earlier = runs[-1]
            gap = words[end:first]
            one_quadrant = earlier[-1] in _LEVELS and atoms[0] in ("outer", "inner")
            if fillers.issuperset(gap) or (one_quadrant and list(gap) in ([","], ["and"])):
                runs[-1] = (start, last, earlier + atoms)
                continue
        runs.append((first, last, atoms))
    return runs


@cache
def _single_words() -> dict[str, list[str]]:
    terms = ((term, key) for key, terms in lexicon.table("places").items() for term in terms)
    return {term: key.split() for term, key in terms if " " not in term and len(term) > 4}


@lru_cache(maxsize=10_000)
def _closest_atoms(word: str) -> list[str]:
    known = _single_words()
    close = get_close_matches(word, [term for term in known if term[0] == word[0]], 1, 0.8)
    return known[close[0]] if close else []


def guess_atoms(words: Sequence[str]) -> list[str]:
    """Read a phrase that the model took for a place and the lexicon didn't: often a misspelling."""
    return [atom for word in words if len(word) > 4 for atom in _closest_atoms(word)]


def resolve_references(phrases: Iterable[list[str]]) -> Iterator[list[str]]:
    """Give "the other breast" its side and "the same lobe" its place, from the phrases before.
    "All lobes" are on both sides, unless the phrase goes on to name one."""
    meanings = {"any_side": ["bilateral"]}
    for atoms in phrases:
        side = side_of(atoms)
        yield atoms if side else [a for atom in atoms for a in meanings.get(atom, [atom])]
        if side in _OPPOSITE:
            meanings |= {"same_side": [side], "other_side": [_OPPOSITE[side]]}
        if not _PARTS.isdisjoint(atoms):
            meanings["same_place"] = atoms


def combine_sides(sides: set[str]) -> str | None:
    return "bilateral" if len(sides) > 1 else next(iter(sides), None)


def side_of(atoms: Atoms) -> str | None:
    return combine_sides(set(_SIDES.intersection(atoms)))


def organ_of(atoms: Atoms) -> str | None:
    is_lobe_of_lung = "lobe" in atoms and any(level in atoms for level in _LEVELS)
    return next((atom for atom in atoms if atom in _ORGANS), "lung" if is_lobe_of_lung else None)


def station_of(atoms: Atoms) -> str | None:
    return next((atom for atom in atoms if atom in _STATIONS), None)


def _lobe_levels(atoms: Atoms, lobe_nearby: bool) -> list[str]:
    if named := [level for level in _LEVELS if f"lobe_{level}" in atoms]:
        return named
    if "lobe" in atoms:
        # In "superior segment of the lower lobe", only the words next to "lobe" name it.
        own = list(atoms)
        while "segment" in own:
            cut = own.index("segment")
            own = own[cut + 1 :] if "lobe" in own[cut:] else own[: max(cut - 1, 1)]
        if levels := [level for level in _LEVELS if level in own]:
            return levels
    if numbered := [level for level in _LEVELS if f"segment_{level}" in atoms]:
        return numbered
    if "zone" in atoms:
        return []
    if "segment" in atoms and "basal" in atoms:
        return ["lower"]
    if lobe_nearby and not ("segment" in atoms and side_of(atoms)):
        # "Upper" in "upper and lower lobes"; a named segment leaves the lobe to its neighbour.
        if "segment" in atoms or ("apex" in atoms and not side_of(atoms)):
            return []
        return [level for level in _LEVELS if level in atoms] or ["upper"] * ("apex" in atoms)
    if "apex" in atoms:
        return ["upper"]
    if (
        "segment" in atoms
        and side_of(atoms) == "right"
        and {"outer", "inner"} & {*atoms}
        and "basal" not in atoms
    ):
        return ["middle"]
    return ["lower"] if "segment" in atoms and "upper" in atoms else []


def _shared_side(phrases: Sequence[Atoms], index: int) -> str | None:
    """The side that a list gives an item without one: "segments 3 and 6 of the left lung"."""
    before = next((p for p in reversed(phrases[:index]) if side_of(p)), None)
    after = next((p for p in phrases[index + 1 :] if side_of(p)), None)
    if "plural" in phrases[index]:
        # "The lower lobes" are both, whatever single lobe is listed beside them.
        before, after = (p if p and "lobe" not in p else None for p in (before, after))
    after_closes_list = after and not ("lobe" in after and after[0] in _SIDES)
    before_opens_list = before and before[0] in _SIDES
    chosen = after if after_closes_list and not before_opens_list else before or after
    return side_of(chosen) if chosen else None


def _lung_sites(phrases: Sequence[Atoms], side: str | None) -> list[str]:
    lobe_nearby = any("lobe" in atoms for atoms in phrases)
    sites = []
    for index, atoms in enumerate(phrases):
        levels = _lobe_levels(atoms, lobe_nearby)
        own_side = side_of(atoms) or _shared_side(phrases, index)
        # A side has one lower lobe, so "the lower lobes" alone in its sentence means both.
        is_both = "plural" in atoms and (
            (len(phrases) == len(levels) == 1 and "lobe" in atoms)
            or any("lobe" in p and side_of(p) for p in phrases)
        )
        if not own_side and not is_both:
            own_side = side
        if not own_side and "plural" in atoms:
            own_side = "bilateral"
        for level in levels:
            if level == "middle" and "segment_middle" not in atoms and side_of(atoms) != "left":
                sites.append("RML")
            elif own_side:
                sides = ("right", "left") if own_side == "bilateral" else (own_side,)
                sites += [_LOBES[each, level] for each in sides]
    return sites


def _breast_sites(atoms: Atoms) -> list[str]:
    levels = [level for level in ("upper", "lower") if level in atoms]
    halves = [half for half in ("outer", "inner") if half in atoms]
    if levels and halves:
        sites = [f"{level}_{half}" for level in levels for half in halves]
    else:
        sites = levels + halves
    sites += [a for a in atoms if a in SITES["breast"] and a not in (*levels, *halves)]
    return sites + ["axilla"] * ("axillary" in atoms)


def _colon_sites(atoms: Atoms) -> list[str]:
    if named := [atom for atom in atoms if atom in SITES["colon"]]:
        return named
    if sided := [f"{side}_colon" for side in ("right", "left") if side in atoms]:
        return sided
    return ["whole_colon"] * ("whole" in atoms)


def sites_of(phrases: Sequence[Atoms], organ: str | None, side: str | None = None) -> list[str]:
    """Return the sites that the place phrases of one finding name, in the order of the text."""
    if organ == "lung":
        sites = _lung_sites(phrases, side)
    elif organ in ("breast", "colon"):
        read = _breast_sites if organ == "breast" else _colon_sites
        sites = [site for atoms in phrases for site in read(atoms)]
    else:
        sites = []
    return list(dict.fromkeys(sites))


def side_of_lobes(sites: Sequence[str]) -> set[str]:
    return {"right" if site[0] == "R" else "left" for site in sites if site in SITES["lung"]}


def site_of_clock(hours: Sequence[float], side: str | None) -> list[str]:
    """12, 3, 6 and 9 o'clock lie between quadrants; the other hours mirror by side."""
    sites = []
    for hour in hours:
        level = "" if hour in (3, 9) else "lower" if 3 < hour < 9 else "upper"
        if hour in (6, 12):
            sites.append(level)
        elif side in ("left", "right"):
            half = "outer" if (hour % 12 < 6) == (side == "left") else "inner"
            sites.append(f"{level}_{half}".lstrip("_"))
    # A range from a boundary into a quadrant lies in that quadrant.
    return list(dict.fromkeys([site for site in sites if "_" in site] or sites))
