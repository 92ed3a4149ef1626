"""The sites that a finding's place phrases name."""

from collections.abc import Sequence

from rad_ie.places.atoms import LEVELS, Atoms, side_of
from rad_ie.vocabulary import SIDES, SITES

_LOBES = {
    ("right", "upper"): "RUL",
    ("right", "middle"): "RML",
    ("right", "lower"): "RLL",
    ("left", "upper"): "LUL",
    ("left", "middle"): "LUL",
    ("left", "lower"): "LLL",
}


def _lobe_levels(atoms: Atoms, lobe_nearby: bool) -> list[str]:
    if named := [level for level in LEVELS if f"lobe_{level}" in atoms]:
        return named
    if "lobe" in atoms:
        # In "superior segment of the lower lobe", only the words next to "lobe" name it.
        own = list(atoms)
        while "segment" in own:
            cut = own.index("segment")
            own = own[cut + 1 :] if "lobe" in own[cut:] else own[: max(cut - 1, 1)]
        # So too in "the lower part of the upper lobe".
        before = own[: own.index("lobe")] if "lobe" in own else []
        if levels := [a for a in before if a in LEVELS][-1:] or [a for a in LEVELS if a in own]:
            return levels
    if numbered := [level for level in LEVELS if f"segment_{level}" in atoms]:
        return numbered
    if "zone" in atoms:
        return []
    if "segment" in atoms and "basal" in atoms:
        return ["lower"]
    if lobe_nearby and not ("segment" in atoms and side_of(atoms)):
        # "Upper" in "upper and lower lobes"; a named segment leaves the lobe to its neighbour.
        if "segment" in atoms or ("apex" in atoms and not side_of(atoms)):
            return []
        return [level for level in LEVELS if level in atoms] or ["upper"] * ("apex" in atoms)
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
        # "The upper and lower lobes" take no side from a single lobe that is listed beside them.
        before, after = (p if p and "lobe" not in p else None for p in (before, after))
    after_closes_list = after and not ("lobe" in after and after[0] in SIDES)
    before_opens_list = before and before[0] in SIDES
    chosen = after if after_closes_list and not before_opens_list else before or after
    return side_of(chosen) if chosen else None


def _names_segments(phrases: Sequence[Atoms]) -> bool:
    """Whether the next noun is "segment", as in "superior and basal segments of the lobe"."""
    nouns = (atom for atoms in phrases for atom in atoms if atom in ("segment", "lobe"))
    return next(nouns, None) == "segment"


def _lung_sites(phrases: Sequence[Atoms], side: str | None) -> list[str]:
    lobe_nearby = any("lobe" in atoms for atoms in phrases)
    sites = []
    for index, atoms in enumerate(phrases):
        if lobe_nearby and len(atoms) == 1 and _names_segments(phrases[index:]):
            continue
        levels = _lobe_levels(atoms, lobe_nearby)
        own_side = side_of(atoms) or _shared_side(phrases, index) or side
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
