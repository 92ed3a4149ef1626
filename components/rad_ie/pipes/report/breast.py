"""A report's BI-RADS categories and density."""

from collections import defaultdict
from typing import Any

from spacy.tokens import Doc

from rad_ie import lexicon, places
from rad_ie.pipes.features import atoms_of, section_of
from rad_ie.pipes.state import Entity, sentences_of, words_of

_RANKING = ("5", "4C", "4B", "4A", "4", "0", "6", "3", "2", "1")
_NOT_TODAY = ("history", "past_history", "comparison", "boilerplate")
# A legend lists at least this many categories in order.
_LEGEND = 4
_SIDE_AFTER = 4


def _lead(doc: Doc, entity: Entity) -> str:
    words = words_of(doc)
    return words.folded[
        words.starts[sentences_of(doc)[entity["sentence"]]["first"]] : entity["start"]
    ]


def _is_todays(doc: Doc, entity: Entity) -> bool:
    if section_of(doc, entity)["category"] in _NOT_TODAY:
        return False
    lead = _lead(doc, entity)
    is_earlier = lexicon.pattern("earlier_exam").search(lead[-100:])
    return not is_earlier or bool(lexicon.pattern("comparing").search(lead))


def _without_legends(categories: list[Entity]) -> list[Entity]:
    runs: list[list[Entity]] = []
    for entity in categories:
        last = runs[-1][-1] if runs else None
        step = int(entity["value"][0]) - int(last["value"][0]) if last else -1
        if (
            last
            and step in (0, 1)
            and last["value"] < entity["value"]
            and entity["sentence"] - last["sentence"] <= 2
        ):
            runs[-1].append(entity)
        else:
            runs.append([entity])
    return [e for run in runs if len(run) < _LEGEND or run[0]["value"] > "1" for e in run]


def _side(
    doc: Doc,
    entity: Entity,
    sided: list[Entity],
    earlier_ends: list[int],
    findings: list[dict[str, Any]],
) -> str | None:
    before = [place for place in sided if place["first"] < entity["first"]]
    lower = words_of(doc).lower
    after = [
        place
        for place in sided
        if 0 <= place["first"] - entity["last"] <= _SIDE_AFTER
        and ";" not in lower[entity["last"] : place["first"]]
    ]
    # "4 right, 2 left": the side before this category belongs to the one before it.
    is_taken = (
        bool(before)
        and any(0 <= before[-1]["first"] - end <= _SIDE_AFTER for end in earlier_ends)
        and "," not in lower[earlier_ends[-1] : before[-1]["first"]]
    )
    if after and (
        not before or is_taken or lower[entity["last"]] in ("on", "in", "for", "(", "of", "at")
    ):
        return places.side_of(atoms_of(after[0]))
    if before:
        return places.side_of(atoms_of(before[-1]))
    sentence = sentences_of(doc)[entity["sentence"]]
    start = words_of(doc).starts[sentence["first"]]
    for finding in findings:
        if finding["assertion"] != "absent" and any(
            start <= a < entity["start"] for a, _ in finding["mentions"]
        ):
            return finding["side"]
    section = section_of(doc, entity)
    is_own_label = sentence["first"] < sentence["body"]
    return section["side"] if section["side"] != "bilateral" and not is_own_label else None


def _highest(categories: list[Entity]) -> str | None:
    return min((entity["value"] for entity in categories), key=_RANKING.index, default=None)


def _latest(doc: Doc, entities: list[Entity]) -> list[Entity]:
    return [entity for entity in entities if section_of(doc, entity)["is_addendum"]] or entities


def breast_fields(
    doc: Doc, labelled: dict[str, list[Entity]], findings: list[dict[str, Any]]
) -> dict[str, Any]:
    densities = [e for e in labelled["DENSITY"] if section_of(doc, e)["category"] != "boilerplate"]
    densities = _latest(doc, [e for e in densities if not e.get("role")] or densities)
    categories = [e for e in _without_legends(labelled["BIRADS"]) if _is_todays(doc, e)]
    categories = [entity for entity in categories if not entity.get("role")] or categories
    fields = {"density": densities[0]["value"] if densities else None}
    if not categories:
        return fields
    sided = defaultdict(list)
    for place in labelled["LOCATION"]:
        if places.side_of(atoms_of(place)):
            sided[place["sentence"]].append(place)
    sides = [
        _side(
            doc,
            entity,
            sided[entity["sentence"]],
            [e["last"] for e in categories[:index][-1:]],
            findings,
        )
        for index, entity in enumerate(categories)
    ]
    for side in ("left", "right"):
        own = [
            e for e, given in zip(categories, sides, strict=True) if given in (side, "bilateral")
        ]
        fields[f"birads_{side}"] = _highest(_latest(doc, own))
    current = _latest(doc, categories)
    overall = [
        entity for entity in current if lexicon.pattern("overall").search(_lead(doc, entity))
    ]
    return {**fields, "birads": _highest(overall or current)}
