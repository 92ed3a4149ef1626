"""The fields that some mentions and their attributes give. The linker compares them, and the
report writes them out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from rad_ie import lexicon, places
from rad_ie.pipes.matcher.dates import AMBIGUOUS
from rad_ie.pipes.state import FINDING, Entity
from rad_ie.words import Words

_LISTS = {
    "SHAPE": "shape",
    "MARGIN": "margin",
    "CAUSE": "causes",
    "MORPHOLOGY": "morphology",
    "ASSOCIATED": "associated",
    "COLOR": "color",
}
_FIRSTS = ("ECHO", "DISTRIBUTION", "MASS_DENSITY", "ORIENTATION", "POSTERIOR")
_ROLE_FIELDS = {
    "size": "size_mm",
    "prior_size": "prior_size_mm",
    "solid_size": "solid_size_mm",
    "distance": "distance_cm",
    "date": "date",
    "exam_date": "date",
    "compared": "compared_with",
}
# A change of size outranks "stable", which may speak of something else about the finding.
_CHANGES = ("resolved", "new", "increased", "decreased", "stable")


def field_of(attribute: Entity) -> str:
    """The field that an attribute feeds."""
    label = attribute["label"]
    if label in ("MEASURE", "DATE"):
        return _ROLE_FIELDS[attribute.get("role") or ("size" if label == "MEASURE" else "date")]
    return "causes" if label == FINDING else _LISTS.get(label, label.lower())


def words_in(words: Words, entity: Entity) -> list[str]:
    return words.lower[entity["first"] : entity["last"]]


@lru_cache(maxsize=10_000)
def implied_by(mention_words: tuple[str, ...]) -> list[str]:
    """What a mention's own words say, as "solidity ground_glass"."""
    return lexicon.phrases("implied").values(mention_words)


def is_plural(words: Words, mention: Entity) -> bool:
    return bool(lexicon.pattern("plural").search(words.folded, mention["start"], mention["end"]))


def read_count(count_words: list[str]) -> int | None:
    """The number that a COUNT states. A range such as "3-4" states none."""
    numbers = [word for word in count_words if word.isdigit()]
    numbers += lexicon.phrases("numbers").values(count_words)
    is_bound = not {"over", "more", ">"}.isdisjoint(count_words)
    return int(numbers[0]) if len(numbers) == 1 and not is_bound else None


def _places(
    locations: list[Entity], organ: str | None, carried: str | None, has_size: bool
) -> dict[str, Any]:
    sides = {side for e in locations if (side := places.side_of(e["value"] or ()))}
    # An example's side is not the group's: "nodules in the lungs, the largest on the left".
    of_group = [e["value"] or () for e in locations if e.get("role") != "example"]
    if (
        organ in ("lung", "breast")
        and not any(map(places.side_of, of_group))
        and any("plural" in atoms and "lobe" not in atoms for atoms in of_group)
    ):
        sides = {"bilateral"}
    side = places.combine_sides(sides) or carried

    def sites_in(entities: list[Entity]) -> list[str]:
        by_sentence = groupby(entities, lambda entity: entity["sentence"])
        lists = ([entity["value"] or () for entity in own] for _, own in by_sentence)
        return list(dict.fromkeys(s for own in lists for s in places.sites_of(own, organ, side)))

    sites = sites_in(locations)
    side = places.combine_sides(sides | places.side_of_lobes(sites)) or carried
    examples = [e for e in locations if e.get("role") == "example" and has_size]
    stations = (places.station_of(entity["value"] or ()) for entity in locations)
    return {
        "side": None if organ == "colon" else side,
        "sites": (examples and sites_in(examples)) or sites,
        "station": next(filter(None, stations), None) if organ == "lymph_node" else None,
    }


def _solidity(values: list[str]) -> str | None:
    if "part_solid" in values or {"solid", "ground_glass"} <= set(values):
        return "part_solid"
    return next(iter(values), None)


def _set_aside_starting_sizes(words: Words, found: dict[str, list[Entity]]) -> None:
    """Of several sizes, one after "from" is the bottom of a range, or what a change began at."""
    sizes = found.get("size_mm", [])
    starts = [e for e in sizes if "from" in words.lower[max(e["first"] - 2, 0) : e["first"]]]
    if starts and len(starts) < len(sizes):
        found["size_mm"] = [entity for entity in sizes if entity not in starts]
        if any(e["value"] in ("increased", "decreased") for e in found.get("change", ())):
            found["prior_size_mm"] += starts


def describe(
    words: Words,
    mentions: Sequence[Entity],
    attributes: Sequence[Entity],
    organ: str | None,
    carried_side: str | None,
) -> dict[str, Any]:
    """Return the fields that have a value. Attributes come in the order of the text."""
    found: dict[str, list[Entity]] = defaultdict(list)
    for attribute in attributes:
        found[field_of(attribute)].append(attribute)
    implied: dict[str, list[str]] = defaultdict(list)
    for mention in mentions:
        for key in implied_by(tuple(words_in(words, mention))):
            implied[key.split()[0]] += key.split()[1:]

    fields = _places(found.pop("location", []), organ, carried_side, "size_mm" in found)
    fields["sites"] = list(dict.fromkeys(fields["sites"] + implied["sites"] * (organ == "colon")))
    if organ == "lung":
        fields["solidity"] = _solidity(
            [e["value"] for e in found["solidity"]] + implied["solidity"]
        )
    _set_aside_starting_sizes(words, found)
    for name, entities in found.items():
        values: list[Any] = ["neoplasm" if e["label"] == FINDING else e["value"] for e in entities]
        if name in _LISTS.values():
            fields[name] = list(dict.fromkeys(values))
        elif name.upper() in _FIRSTS:
            fields[name] = values[0]
        elif name.endswith("size_mm"):
            # Of "from 2 to 9 mm", both today's, the top counts.
            entities = [e for e in entities[:-1] if words.lower[e["last"]] != "to"] + entities[-1:]
            fullest = max(entities, key=lambda entity: len(entity["value"]))
            fields[name] = list(fullest["value"])
            if name == "size_mm":
                fields["size_bound"] = fullest.get("bound")
        elif name == "distance_cm":
            fields[name] = round(values[0][0] / 10, 2)
        elif name == "clock":
            fields[name] = list(values[0])
        elif name in ("date", "compared_with"):
            fields[name] = next((value for value in values if value != AMBIGUOUS), None)
        elif name == "count":
            counts = [read_count(words_in(words, entity)) for entity in entities]
            fields["count"] = next((count for count in counts if count and count > 1), None)
            fields["multiple"] = any(count != 1 for count in counts)
        elif name == "change":
            # What has shrunk is still there, whatever else has resolved.
            kept = [v for v in values if v != "resolved" or "decreased" not in values]
            fields[name] = min(kept, key=_CHANGES.index)
        elif name == "intervention":
            fields[name] = "removed" if "removed" in values else "biopsy"
        elif name in ("calcified", "juxtapleural"):
            fields[name] = values[0] == "yes"
    if organ != "lung":
        fields.pop("causes", None)
    return {name: value for name, value in fields.items() if value}
