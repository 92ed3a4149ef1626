"""Numbered lung segments: "segments 8, 9 and 10", "the 3rd segment", "S6L"."""

from collections.abc import Sequence

from rad_ie import lexicon

_JOINERS = frozenset((",", "and", "+", "/", "-", "&", "s"))
_NO_SEGMENT = frozenset(("mm", "cm", "x", "nodules"))
_ENDINGS = frozenset(("st", "nd", "rd", "th"))
_SIDE_LETTERS = {"r": "right", "p": "right", "l": "left"}
_LONGEST_LIST = 16


def _atom(word: str) -> str | None:
    return next(iter(lexicon.phrases("segment_numbers").values([word])), None)


def _starts_place(words: Sequence[str], index: int) -> bool:
    """The Latin "l. dx." is on the right."""
    return any(first == 0 for first, *_ in lexicon.phrases("places").find(words[index : index + 3]))


def numbers_from(words: Sequence[str], index: int) -> tuple[int, list[str]]:
    """Read "8, 9 and 10" from `index`. Return where it ends, and an atom for each lobe."""
    end, atoms = index, []
    for position in range(index, min(index + _LONGEST_LIST, len(words))):
        word = words[position]
        if (atom := _atom(word)) and _NO_SEGMENT.isdisjoint(words[position + 1 : position + 2]):
            end = position + 1
            atoms.append(atom)
        elif word in _SIDE_LETTERS and position == end and not _starts_place(words, position):
            end = position + 1
            atoms.append(_SIDE_LETTERS[word])
        elif word not in _JOINERS:
            break
    return end, atoms


def ordinals_before(words: Sequence[str], index: int, limit: int) -> tuple[int, list[str]]:
    """Read "3rd and sixth" back from `index`, as far as `limit`. Return where it starts."""
    start = index
    atoms: list[str] = []
    for position in reversed(range(limit, index)):
        word = words[position]
        is_ordinal = words[position + 1] in _ENDINGS or (word.isalpha() and len(word) > 4)
        if is_ordinal and (atom := _atom(word)):
            start = position
            atoms.insert(0, atom)
        elif word not in _ENDINGS and (word not in _JOINERS or not atoms):
            break
    return start, atoms
