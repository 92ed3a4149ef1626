"""Turn a labelled report into the Doc that a perfect pipeline would make of it."""

from collections import defaultdict
from functools import cache

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from rad_ie import places
from rad_ie.labels.markup import UNKNOWN, LabelledReport, Tag
from rad_ie.pipes.classifier import ROLES
from rad_ie.pipes.encoder.gate import encoded_sentences
from rad_ie.pipes.features import atoms_of
from rad_ie.pipes.linker import gold, store_links
from rad_ie.pipes.linker.attachment import Layout
from rad_ie.pipes.linker.joining import Group
from rad_ie.pipes.linker.units import Unit
from rad_ie.pipes.report.findings import FindingBuilder
from rad_ie.pipes.state import (
    FINDING,
    FLAGS,
    Entity,
    entities_of,
    new_entity,
    sentences_of,
    set_entities,
    state,
    words_of,
)
from rad_ie.vocabulary import ORGANS, SIDES, SITES, STATIONS
from rad_ie.words import Words, split_words

# Tags whose spans come from the matcher.
_MATCHED = {
    **{role: label for label in ("MEASURE", "DATE") for role in ROLES[label] if role},
    "at": "LOCATION",
    "clock": "CLOCK",
}
_SITE_ORGANS = {site: organ for organ, sites in SITES.items() for site in sites}


@cache
def rule_pipeline() -> Language:
    nlp = spacy.blank("en", config={"nlp": {"tokenizer": {"@tokenizers": "rad_ie.Tokenizer.v1"}}})
    nlp.add_pipe("rad_sections")
    nlp.add_pipe("rad_matcher")
    return nlp


def _place_organ(values: tuple[str, ...]) -> str | None:
    organs = (
        value if value in ORGANS else "lymph_node" if value in STATIONS else _SITE_ORGANS.get(value)
        for value in values
    )
    return next(filter(None, organs), None)


def _tagged_atoms(values: tuple[str, ...]) -> list[str]:
    found = (places.find_places(split_words(value.replace("_", " "))) for value in values)
    return [atom for runs in found for *_, atoms in runs for atom in atoms]


def _label(entity: Entity, tag: Tag) -> None:
    entity["numbers"] = sorted({*entity.get("numbers", ()), *tag.numbers})
    if tag.is_mention:
        entity["value"], entity["explains"] = tag.label, sorted(tag.explains)
        entity["organ"] = None if tag.organ == UNKNOWN else tag.organ
    elif tag.label == "at":
        entity["role"] = tag.role or entity.get("role")
        if organ := _place_organ(tag.values):
            entity["organ"] = organ
    elif tag.label in _MATCHED:
        entity["role"] = tag.label
    elif tag.values:
        entity["value"] = tag.values[0]


def _longest_free_run(words: Words, tag: Tag, owners: dict[int, Entity]) -> list[int]:
    runs: list[list[int]] = [[]]
    for index in range(*words.covering(tag.start, tag.end)):
        if index in owners:
            runs.append([])
        elif runs[-1] or words.lower[index] != "-":
            runs[-1].append(index)
    return max(reversed(runs), key=len)


def _align(doc: Doc, tags: list[Tag]) -> list[tuple[Tag, Entity]]:
    """The matcher's spans stand, as they do in use. A tag passes to those of its kind that it
    overlaps, and otherwise takes the words that they leave."""
    words, entities, aligned = words_of(doc), entities_of(doc), []
    owners = {index: e for e in entities for index in range(e["first"], e["last"])}
    for tag in tags:
        label = FINDING if tag.is_mention else _MATCHED.get(tag.label, tag.label.upper())
        covered = {
            id(e): e for i in range(*words.covering(tag.start, tag.end)) if (e := owners.get(i))
        }
        own = [entity for entity in covered.values() if entity["label"] == label]
        can_be_learned = label == "LOCATION" or tag.label not in _MATCHED
        if not own and can_be_learned and (run := _longest_free_run(words, tag, owners)):
            own = [new_entity(words, label, run[0], run[-1] + 1)]
            if label == "LOCATION":
                own[0]["value"] = places.guess_atoms(words.lower[run[0] : run[-1] + 1])
            entities += own
            owners.update(dict.fromkeys(run, own[0]))
        for entity in own:
            _label(entity, tag)
            aligned.append((tag, entity))
    set_entities(doc, entities)
    return aligned


def _sides(tags: list[Tag]) -> dict[int, set[str]]:
    """A finding's own places outrank those that it shares, as the "both lungs" of a summary."""
    own: dict[int, set[str]] = defaultdict(set)
    shared: dict[int, set[str]] = defaultdict(set)
    for tag in tags:
        values = (*tag.values, *tag.carried) if tag.is_mention or tag.label == "at" else ()
        if named := {*SIDES} & {*values} | places.side_of_lobes(values):
            for number in tag.numbers:
                (own if len(tag.numbers) == 1 else shared)[number] |= named
    return shared | own


def _carry(doc: Doc, tags: list[Tag], aligned: list[tuple[Tag, Entity]]) -> None:
    """Give each mention its finding's side, and link a carried site to the place that names it."""
    sides, entities = _sides(tags), entities_of(doc)
    for tag, mention in aligned:
        if not tag.is_mention:
            continue
        mention["side"] = places.combine_sides({side for n in tag.numbers for side in sides[n]})
        earlier = [e for e in reversed(entities) if e["first"] < mention["first"] and atoms_of(e)]
        for site in set(tag.carried) - set(SIDES):
            for place in earlier:
                is_across = places.side_of(atoms_of(place)) not in (None, mention["side"])
                if site in places.sites_of([atoms_of(place)], mention["organ"]) and not (
                    is_across and mention["organ"] != "colon"
                ):
                    place["carried"] = not place.get("numbers") or place.get("carried", False)
                    place["numbers"] = sorted({*place.get("numbers", ()), *tag.numbers})
                    break


def _groups(units: list[Unit]) -> list[Group]:
    groups = []
    for number in sorted({number for unit in units for number in unit.numbers}):
        members = [index for index, unit in enumerate(units) if number in unit.numbers]
        narrowest = min(len(units[index].numbers) for index in members)
        own = [index for index in members if len(units[index].numbers) == narrowest]
        groups.append(Group(own, [index for index in members if index not in own], 1.0))
    return groups


def _add_findings(doc: Doc, aligned: list[tuple[Tag, Entity]]) -> None:
    units = []
    if any(tag.is_mention for tag, _ in aligned):
        units = gold.gold_units(Layout(doc), gold.gold_attachments(entities_of(doc)))
    store_links(doc, units, _groups(units), {})
    # Take places from the tags' own values, so that the score also tests how we read them.
    tagged = [(e, e["value"], tag) for tag, e in aligned if tag.label == "at"]
    for entity, _, tag in tagged:
        entity["value"] = _tagged_atoms(tag.values)
    state(doc)["findings"] = list(FindingBuilder(doc, [[] for _ in sentences_of(doc)]))
    for entity, atoms, _ in tagged:
        entity["value"] = atoms


def make_reference(report: LabelledReport, with_findings: bool = True) -> Doc:
    """Training needs no findings; scoring does."""
    doc = rule_pipeline()(report.text)
    encoded_sentences(doc)
    aligned = _align(doc, report.tags)
    _carry(doc, report.tags, aligned)
    spans = {span.start_char: span for span in doc.ents}
    for tag, entity in aligned:
        if tag.is_mention and tag.assertion in FLAGS:
            setattr(spans[entity["start"]]._, FLAGS[tag.assertion], True)
    if with_findings:
        _add_findings(doc, aligned)
        state(doc).update(id=report.id, domain=report.domain, report=report.report)
    return doc
