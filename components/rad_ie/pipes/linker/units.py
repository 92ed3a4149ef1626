"""Units, and candidate pairs of them. A unit is a mention with the attributes of one thing that it
names; the units of one thing are joined into a finding."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rad_ie.pipes.features import ASSERTION
from rad_ie.pipes.linker.attachment import FOLLOWS_OTHER, INDIVIDUATING, SINGLES_OUT, Layout
from rad_ie.pipes.pairs import feature_rows
from rad_ie.pipes.values import describe, field_of, words_in
from rad_ie.vocabulary import CANCER_TYPES

# How likely two attributes are to describe different things.
Apart = Callable[[int, int], float]

JOIN = 2
_MOST_ANTECEDENTS, _FARTHEST = 24, 120
_COMPARED = ("side", "sites", "size_mm", "clock", "distance_cm", "solidity", "change", "station")
_PLACES = [_COMPARED.index(name) for name in ("side", "sites", "clock")]
# Things with their own place are separate findings, above all where each states the other side.
_CONFLICT, _CERTAIN = 2.5, 10.0
_NEITHER, _EARLIER, _LATER, _EQUAL, _WIDER, _NARROWER, _OVERLAP, _DIFFERENT = range(8)


@dataclass
class Unit:
    mention: int
    attributes: list[int]
    side: str | None = None
    is_part: bool = False
    score: float = 1.0
    # In training: the findings that it belongs to.
    numbers: set[int] = field(default_factory=set)


def _seeds(layout: Layout, attributes: list[int], apart: Apart) -> list[int]:
    """The most attributes of one field that are all of different things."""
    seeds: list[int] = []
    for name in INDIVIDUATING:
        rivals: list[int] = []
        own = [index for index in attributes if field_of(layout.entities[index]) == name]
        # Start from those that differ most, so that one which covers the rest is no seed.
        differing = {i: sum(apart(i, j) > 0.5 for j in own if i != j) for i in own}
        for index in sorted(own, key=lambda index: -differing[index]):
            if all(apart(index, rival) > 0.5 for rival in rivals):
                rivals.append(index)
        seeds = max(seeds, sorted(rivals), key=len)
    return seeds


def _homes(
    layout: Layout, index: int, seeds: list[int], located: list[int], apart: Apart
) -> list[int]:
    """The seeds whose things an attribute describes."""
    is_singled_out = layout.marker[index] & SINGLES_OUT
    is_bare_list = seeds[-1] - seeds[0] == len(seeds) - 1
    if is_bare_list and located == [index] and not is_singled_out:
        # The one place of "two polyps, 3 and 5 mm, in the sigmoid" is that of both.
        return seeds
    guide = index
    if is_singled_out and seeds[-1] in located and min(index, located[-1]) > seeds[-1]:
        # "The larger, 12 mm, in the RUL" is the one that was placed there.
        guide = located[-1]
    scores = [0.0 if guide == seed else apart(guide, seed) for seed in seeds]
    # The size in "a 12 mm nodule here, and another there" is the first one's alone.
    has_another = any(layout.marker[seed] & FOLLOWS_OTHER for seed in seeds[1:])
    is_own = is_singled_out or (has_another and layout.entities[index]["label"] == "MEASURE")
    limit = min(scores) if is_own else max(0.5, min(scores))
    return [seed for seed, score in zip(seeds, scores, strict=True) if score <= limit]


def split(layout: Layout, attributes: list[int], apart: Apart) -> list[list[int]]:
    """Share a mention's attributes among the things that it names."""
    if len(seeds := _seeds(layout, attributes, apart)) < 2:
        return [attributes]
    parts: dict[int, list[int]] = {seed: [] for seed in seeds}
    located = [index for index in attributes if layout.entities[index]["label"] == "LOCATION"]
    for index in attributes:
        homes = _homes(layout, index, seeds, located, apart)
        # The "two" of "two nodules, 4 and 6 mm" counts neither.
        if layout.entities[index]["label"] != "COUNT" or len(homes) == 1:
            for home in homes:
                parts[home].append(index)
    return list(parts.values())


def _family(kind: str | None) -> str | None:
    return kind if kind in (*CANCER_TYPES, "lymph_node") else None


def unit_pairs(layout: Layout, units: list[Unit]) -> np.ndarray:
    """Return (earlier, later) rows of units that could be one thing."""
    mentions = [layout.entities[unit.mention] for unit in units]
    keys = [(m["value"], m.get("organ"), _family(m["value"])) for m in mentions]
    rows = []
    for later, (kind, organ, family) in enumerate(keys):
        rows += [
            (earlier, later)
            for earlier in range(max(0, later - _FARTHEST), later)
            if keys[earlier][2] == family
            and (keys[earlier][0] == kind or keys[earlier][1] == organ)
            and units[earlier].mention != units[later].mention
        ][-_MOST_ANTECEDENTS:]
    return np.array(rows, int).reshape(-1, 2)


def _as_set(name: str, value: Any) -> frozenset[Any]:
    if name == "side" and value == "bilateral":
        return frozenset(("left", "right"))
    return frozenset(value if isinstance(value, list) else [value] if value else [])


def _agreement(earlier: frozenset[Any], later: frozenset[Any]) -> int:
    if not (earlier and later):
        return _EARLIER if earlier else _LATER if later else _NEITHER
    if earlier >= later:
        return _EQUAL if earlier == later else _WIDER
    return _NARROWER if earlier < later else _OVERLAP if earlier & later else _DIFFERENT


def unit_features(
    layout: Layout, units: list[Unit], rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs' features, and log odds that they rule each other out."""
    values, counts = [], []
    for unit in units:
        mention = layout.entities[unit.mention]
        attributes = [layout.entities[index] for index in unit.attributes]
        fields = describe(layout.words, [mention], attributes, mention.get("organ"), unit.side)
        looks = [v for name in ("shape", "margin", "morphology") for v in fields.get(name, ())]
        names = [word[:6] for word in words_in(layout.words, mention)]
        sets = [_as_set(name, fields.get(name)) for name in _COMPARED]
        values.append([*sets, frozenset(looks), frozenset(names)])
        counts.append(min(fields.get("count") or fields.get("multiple", 0), 5) + 6 * unit.is_part)
    agreements = np.array([list(map(_agreement, values[i], values[j])) for i, j in rows.tolist()])

    i, j = rows.T
    mentions = np.array([unit.mention for unit in units])
    a, b = mentions[i], mentions[j]
    same_type, same_assertion = (
        layout.value[a] == layout.value[b],
        layout.assertion[a] == layout.assertion[b],
    )
    fit = (
        ((agreements >= _EQUAL) & (agreements <= _NARROWER)).sum(1)
        - 2 * (agreements[:, :5] == _DIFFERENT).sum(1)
        + same_type
        + 2 * same_assertion
    )
    best = np.full((2, len(units)), -99)
    np.maximum.at(best[0], i, fit)
    np.maximum.at(best[1], j, fit)
    ties = np.bincount(j[fit == best[1, j]], minlength=len(units))
    kinds = list(
        zip(
            *(
                c[mentions].tolist()
                for c in (layout.value, layout.organ, layout.assertion, layout.category)
            ),
            strict=True,
        )
    )
    alike = np.minimum(np.array(list(map(Counter(kinds).__getitem__, kinds))), 5)
    count = np.array(counts)
    columns = [
        *(
            layout.value[a],
            layout.value[b],
            layout.organ[b],
            layout.assertion[a],
            layout.assertion[b],
        ),
        *layout.spacing(a, b),
        *agreements.T,
        same_type + 2 * (layout.organ[a] == layout.organ[b]) + 4 * same_assertion,
        layout.plural[a] + 2 * layout.plural[b],
        *(count[i], count[j], alike[i], alike[j]),
        np.minimum(best[0, i] - fit, 4),
        np.minimum(best[1, j] - fit, 4),
        np.minimum(ties[j], 4),
        np.minimum(np.searchsorted(j, j, "right") - np.arange(len(j)), 8),
        (layout.heading_side[a] == layout.heading_side[b]) + 2 * (layout.heading_side[b] > 0),
    ]
    conflicts = (agreements[:, _PLACES] == _DIFFERENT).any(1)
    states_side = np.array([layout.side[unit.attributes].any() for unit in units])
    opposed = (agreements[:, _PLACES[0]] == _DIFFERENT) & states_side[i] & states_side[j]
    # Each item of a denied list is a finding: "no nodules or micronodules".
    listed = (
        (layout.sentence[a] == layout.sentence[b])
        & same_assertion
        & (layout.assertion[a] == ASSERTION["absent"])
        & (agreements[:, -1] != _EQUAL)
    )
    return feature_rows(columns, JOIN), np.where(opposed | listed, _CERTAIN, _CONFLICT * conflicts)
