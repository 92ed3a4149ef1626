"""The linker's targets, from the finding numbers on a labelled Doc."""

import random
from collections import defaultdict
from dataclasses import replace

from rad_ie.pipes.features import SIDE
from rad_ie.pipes.linker.attachment import INDIVIDUATING, Layout
from rad_ie.pipes.linker.joining import COVERED, COVERS, DISTINCT, SAME
from rad_ie.pipes.linker.units import Unit, split
from rad_ie.pipes.state import FINDING, Entity
from rad_ie.pipes.values import field_of
from rad_ie.vocabulary import SIDES

_SIDE_LOST, _SIDE_GUESSED, _ATTRIBUTE_LOST = 0.15, 0.1, 0.03


def described(attribute: Entity) -> set[int]:
    return set(
        attribute.get("explains", ())
        if attribute["label"] == FINDING
        else attribute.get("numbers", ())
    )


def gold_attachments(entities: list[Entity]) -> dict[int, list[int]]:
    """Map each mention to its attributes. For each finding, an attribute goes to the narrowest
    mentions in its own sentence, else to the last one before it, else to the next."""
    holders = defaultdict(list)
    attached: dict[int, list[int]] = {}
    for index, entity in enumerate(entities):
        if entity["label"] == FINDING:
            attached[index] = []
            for number in entity.get("numbers", ()):
                holders[number].append(index)
    for index, entity in enumerate(entities):
        chosen = set()
        for number in described(entity):
            mentions = holders[number]
            own = [m for m in mentions if entities[m]["sentence"] == entity["sentence"]]
            narrowest = min((len(entities[m]["numbers"]) for m in own), default=0)
            own = [m for m in own if len(entities[m]["numbers"]) == narrowest]
            earlier = [m for m in mentions if m < index][-1:]
            is_heading = entity.get("carried", False)
            chosen.update(
                own or ([] if is_heading else earlier) or [m for m in mentions if m > index][:1]
            )
        for mention in chosen - {index}:
            attached[mention].append(index)
    return attached


def gives_side(layout: Layout, place: int, mention: int, attributes: list[int]) -> int:
    """Return -1 where the mention's sentence settles it: another would agree only by chance."""
    sentence = layout.sentence[mention]
    if not layout.side[place] or (
        layout.sentence[place] != sentence
        and any(layout.side[own] and layout.sentence[own] == sentence for own in attributes)
    ):
        return -1
    return layout.side[place] == SIDE[layout.entities[mention].get("side")]


def are_apart(entities: list[Entity], a: int, b: int) -> bool:
    return described(entities[a]).isdisjoint(described(entities[b]))


def gold_units(layout: Layout, attached: dict[int, list[int]]) -> list[Unit]:
    entities, units = layout.entities, []
    for mention, attributes in attached.items():
        parts = split(layout, attributes, lambda a, b: are_apart(entities, a, b))
        for part in parts:
            numbers = set(entities[mention].get("numbers", ()))
            for index in part if len(parts) > 1 else ():
                if field_of(entities[index]) in INDIVIDUATING:
                    numbers = numbers & described(entities[index]) or numbers
            side = entities[mention].get("side")
            units.append(Unit(mention, part, side, len(parts) > 1, numbers=numbers))
    return units


def blurred(unit: Unit) -> Unit:
    """Labels give all of a finding's mentions its side. In use a carried side is a guess, and some
    attributes are missed, so the joiner must learn on units with such faults."""
    draw, side = random.random(), unit.side
    if draw < _SIDE_LOST + _SIDE_GUESSED:
        side = None if draw < _SIDE_LOST else random.choice(SIDES)
    kept = [index for index in unit.attributes if random.random() > _ATTRIBUTE_LOST]
    return replace(unit, side=side, attributes=kept)


def relation_of(earlier: Unit, later: Unit) -> int:
    if earlier.numbers.isdisjoint(later.numbers):
        return DISTINCT
    if len(earlier.numbers) == len(later.numbers):
        return SAME
    return COVERS if len(earlier.numbers) > len(later.numbers) else COVERED
