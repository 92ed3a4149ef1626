"""What a place phrase says by itself: a side, an organ and a node station."""

from collections.abc import Sequence

from rad_ie.vocabulary import ORGANS, SIDES, STATIONS

Atoms = Sequence[str]

LEVELS = ("upper", "middle", "lower")
_SIDES, _ORGANS, _STATIONS = frozenset(SIDES), frozenset(ORGANS), frozenset(STATIONS)


def combine_sides(sides: set[str]) -> str | None:
    return "bilateral" if len(sides) > 1 else next(iter(sides), None)


def side_of(atoms: Atoms) -> str | None:
    return combine_sides(set(_SIDES.intersection(atoms)))


def organ_of(atoms: Atoms) -> str | None:
    is_lobe_of_lung = "lobe" in atoms and any(level in atoms for level in LEVELS)
    return next((atom for atom in atoms if atom in _ORGANS), "lung" if is_lobe_of_lung else None)


def station_of(atoms: Atoms) -> str | None:
    return next((atom for atom in atoms if atom in _STATIONS), None)
