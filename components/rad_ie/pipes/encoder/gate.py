"""Choose the sentences worth encoding. Most of a report is about other things."""

import re
from collections import Counter
from functools import cache, lru_cache

from spacy.tokens import Doc

from rad_ie import lexicon
from rad_ie.pipes.state import FINDING, Entity, entities_of, sentences_of, state, words_of

_NEAR, _FAR, _SNIPPET, _HEADER = 2, 5, 3, 6
_WORDS_PER_USE, _ENOUGH_USES = 150, 3
_LABEL_TRIGGERS = {FINDING: "always", "DATE": "dated", "MEASURE": "measure", "CLOCK": "breast"}


@cache
def _stems() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile("|".join(stems)) for kind, stems in lexicon.table("triggers").items()}


@lru_cache(maxsize=50_000)
def _triggers(word: str) -> tuple[str, ...]:
    return tuple(kind for kind, stems in _stems().items() if stems.match(word))


def _organs_in_view(words: list[str], entities: list[Entity]) -> set[str]:
    """In a long note, one word of the colon is no reason to read every "advanced" and "biopsy"."""
    named = Counter(lexicon.phrases("organ_hints").values(words))
    named.update(atom for e in entities if e["label"] == "LOCATION" for atom in e["value"] or ())
    enough = min(len(words) / _WORDS_PER_USE, _ENOUGH_USES)
    return {organ for organ, uses in named.items() if uses >= enough}


def _choose(doc: Doc) -> list[int]:
    sentences, sections = sentences_of(doc), state(doc)["sections"]
    lower = words_of(doc).lower
    by_word = list(map(_triggers, lower))
    entities = entities_of(doc)
    for entity in entities:
        if entity["label"] in _LABEL_TRIGGERS:
            by_word[entity["first"]] += (_LABEL_TRIGGERS[entity["label"]],)
        elif entity["label"] == "LOCATION" and "other" in (entity["value"] or ()):
            by_word[entity["first"]] += ("elsewhere",)
    if len(sentences) <= _SNIPPET:
        # A snippet costs little, and has no other sentence to make up for a miss.
        by_word = [("always",)] * len(by_word)
    always = {"always", *_organs_in_view(lower, entities)}
    chosen, latest = [], None
    for index, sentence in enumerate(sentences):
        if (category := sections[sentence["section"]]["category"]) == "boilerplate":
            continue
        triggers = set().union(*by_word[sentence["first"] : sentence["last"]])
        # A sentence on the heart or a kidney doesn't go on describing the finding before it.
        goes_on = latest is not None and "elsewhere" not in triggers
        distance = index - (latest or 0)
        is_near = goes_on and distance <= _NEAR
        # A list of sizes may run on for many lines after its noun.
        names = not always.isdisjoint(triggers) or (is_near and "measure" in triggers)
        # A conclusion may have no heading.
        is_in_reach = category == "impression" or min(distance, len(sentences) - index) <= _FAR
        follows = goes_on and (
            (distance == 1 and "next" in triggers)
            or (is_near and "near" in triggers)
            or (is_in_reach and "after" in triggers)
        )
        # A cause counts beside another organ too: "Large heart, with pulmonary oedema."
        explains = latest is not None and is_in_reach and "lung" in always and "cause" in triggers
        # No later sentence describes what "No mass." denies.
        is_denial = lower[sentence["body"] : sentence["last"]][:1] == ["no"]
        if names and not (is_denial and triggers.isdisjoint(("after", "near", "measure"))):
            latest = index
        is_header = index < _HEADER or sentence["body"] > sentence["first"] or "date" in triggers
        if names or follows or explains or ("dated" in triggers and (is_header or is_near)):
            chosen.append(index)
    return chosen


def encoded_sentences(doc: Doc) -> list[int]:
    if "encoded" not in state(doc):
        state(doc)["encoded"] = _choose(doc)
    return state(doc)["encoded"]


def encoded_ranges(doc: Doc) -> list[tuple[int, int]]:
    sentences = sentences_of(doc)
    return [(sentences[i]["first"], sentences[i]["last"]) for i in encoded_sentences(doc)]
