"""rad_context: ConText. It qualifies whatever is in `doc.ents`, and keeps the cue."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

from rad_ie import lexicon
from rad_ie.lexicon.phrases import Phrases
from rad_ie.pipes.context.cues import (
    Cue,
    closing_cues,
    default_cues,
    ends_clause,
    read_medspacy_rule,
)
from rad_ie.pipes.context.descriptors import mark_denied_descriptors
from rad_ie.pipes.context.scope import Found, modified
from rad_ie.pipes.features import section_of
from rad_ie.pipes.ner.tags import LABELS
from rad_ie.pipes.rules import Rule, UserRules
from rad_ie.pipes.scorers import score_assertions
from rad_ie.pipes.sections import ensure_sections
from rad_ie.pipes.state import (
    FINDING,
    FLAGS,
    Entity,
    entities_of,
    sentences_of,
    span_of,
    state,
    words_of,
)
from rad_ie.vocabulary import ASSERTIONS, CANCER_TYPES

# The classifier overrules the built-in cues only where it finds their answer this many times less
# likely than its own; and many more, to assert what nothing in the sentence hints at.
_OVERRULE_ODDS, _UNHINTED_ODDS = 2.0, 6.0
_LONGEST_ITEM, _DISCLAIMER_REACH = 5, 3


class RadContext(UserRules):
    """A user's pattern is a medspaCy ConText rule, as a dict."""

    def __init__(self, vocab: Vocab, use_classifier: bool = True) -> None:
        self.vocab, self.use_classifier = vocab, use_classifier
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self._literals: Phrases[Cue] = Phrases()
        self._expressions: list[tuple[re.Pattern[str], Cue]] = []
        self._matcher = Matcher(self.vocab)
        self._matched: dict[int, Cue] = {}

    def _add(self, pattern: Rule) -> None:
        cue, expression = read_medspacy_rule(pattern), pattern.get("pattern")
        if not expression:
            self._literals.add(pattern["literal"], cue)
        elif isinstance(expression, str):
            self._expressions.append((re.compile(expression, re.IGNORECASE), cue))
        else:
            name = f"rad_cue_{len(self._matched)}"
            self._matcher.add(name, [expression])
            self._matched[self.vocab.strings[name]] = cue

    def add_medspacy_rules(self, path: str | Path) -> None:
        self.add_patterns(srsly.read_json(path)["context_rules"])

    def _find_cues(self, doc: Doc) -> list[Found]:
        """Of two cues that overlap, the longer stands, and a user's beats ours."""
        words = words_of(doc)
        matches = default_cues().find(words.lower)
        # The "resolved" that ends "partially resolved" is no answer.
        hidden = {last for _, last, cues in matches if cues[0].direction == "pseudo"}
        matches += [match for match in closing_cues(words) if match[1] not in hidden]
        found = [Found(first, last, cue) for first, last, cues in matches for cue in cues]
        if not self.patterns:
            return sorted(found, key=lambda each: each.first)
        users = [Found(*match) for match in self._literals.find(words.lower)]
        for expression, cue in self._expressions:
            users += [
                Found(*words.covering(*m.span()), cue) for m in expression.finditer(words.text)
            ]
        for span in self._matcher(doc, as_spans=True) if self._matched else ():
            users.append(
                Found(*words.covering(span.start_char, span.end_char), self._matched[span.label])
            )
        # medspaCy's ": no" looks back, which is right only where nothing follows it.
        users = [
            u
            for u in users
            if u.last > u.first
            and (
                words.lower[u.first] != ":"
                or u.cue.direction != "backward"
                or ends_clause(words, u.last)
            )
        ]
        owners: dict[int, tuple[int, int, bool]] = {}
        kept = []
        for each in sorted(users + found, key=lambda each: each.first - each.last):
            key, covered = (each.first, each.last, each.cue.is_users), range(each.first, each.last)
            if all(owners.get(index, key) == key for index in covered):
                owners.update(dict.fromkeys(covered, key))
                kept.append(each)
        return sorted(kept, key=lambda each: each.first)

    def _read(
        self, doc: Doc, entities: list[Entity]
    ) -> tuple[dict[int, dict[str, Found]], dict[int, set[str]]]:
        """Map each entity's start to its nearest cue for each assertion, and each sentence to the
        assertions that it has any cue for."""
        hints = {}
        words, sentences, cues = words_of(doc).lower, sentences_of(doc), self._find_cues(doc)
        firsts = [found.first for found in cues]
        readings: dict[int, dict[str, Found]] = defaultdict(dict)
        for index, own in groupby(entities, lambda entity: entity["sentence"]):
            start, end = sentences[index]["first"], sentences[index]["last"]
            inside = cues[bisect_left(firsts, start) : bisect_left(firsts, end)]
            hints[index] = {found.cue.assertion for found in inside}
            for entity, found in modified(words, start, end, inside, list(own)):
                reading = readings[entity["start"]]
                is_nearer = found.cue.assertion not in reading or found.first < entity["first"]
                if found.cue.assertion in FLAGS and (is_nearer or found.cue.is_users):
                    reading[found.cue.assertion] = found
        return readings, hints

    def __call__(self, doc: Doc) -> Doc:
        ensure_sections(doc)
        if not sentences_of(doc):
            return doc
        words, entities = words_of(doc), entities_of(doc)
        readings, hints = self._read(doc, entities)
        persisting = mark_denied_descriptors(words, entities)
        for entity in entities:
            reading = readings.get(entity["start"], {})
            cues = {name: words.offsets(found.first, found.last) for name, found in reading.items()}
            cues = _unspoken_cues(doc, entity, bool(cues)) | cues
            flags = [name for name in FLAGS if name in cues]
            users = [name for name in flags if name in reading and reading[name].cue.is_users]
            if found := reading.get("hypothetical"):
                said = " ".join(words.lower[found.first : found.last])
                if (
                    not users
                    and said in lexicon.word_set("disclaimer_cues")
                    and _adjoins(entity, found)
                ):
                    entity["is_boilerplate"], users = True, ["hypothetical"]
            flags = users or flags
            if self.use_classifier and "assertions" in entity and not users:
                flags = _weigh(
                    entity, flags, hints[entity["sentence"]], entity["sentence"] in persisting
                )
                flags = _in_indication(doc, entity, flags, "uncertain" in reading)
                if count := _count_of_none(doc, entity):
                    flags, cues["absent"] = ["absent"], count
            for name in flags:
                setattr(span_of(doc, entity)._, FLAGS[name], True)
            if flags:
                entity["cue"] = list(cues[flags[0]]) if flags[0] in cues else None
        return doc

    def score(self, examples: Iterable[Any], **settings: Any) -> dict[str, Any]:
        return score_assertions(examples)


def _adjoins(entity: Entity, found: Found) -> bool:
    return max(entity["first"] - found.last, found.first - entity["last"]) <= _DISCLAIMER_REACH


def _unspoken_cues(doc: Doc, entity: Entity, has_cue: bool) -> dict[str, tuple[int, int]]:
    """What an entity's section says of it and, for a label that isn't ours, its own words."""
    sentence = sentences_of(doc)[entity["sentence"]]
    section = state(doc)["sections"][sentence["section"]]
    heading = section["start"], section["start"] + len(section["title"] or "")
    by_section = [*lexicon.table("section_assertions").items()]
    if entity["label"] == FINDING:
        by_section += lexicon.table("finding_section_assertions").items()
    cues = {name: heading for name, categories in by_section if section["category"] in categories}
    if entity["value"] is None and entity["label"] not in LABELS:
        own = words_of(doc).lower[entity["first"] : entity["last"]]
        names = lexicon.phrases("standing_topics").values(own)
        is_item = sentence["last"] - sentence["first"] <= min(len(own) + 3, _LONGEST_ITEM)
        if is_item and not (has_cue or section["title"]):
            names += lexicon.phrases("listed_conditions").values(own)
        cues |= dict.fromkeys(names, (entity["start"], entity["end"]))
    return cues


def _count_of_none(doc: Doc, entity: Entity) -> tuple[int, int] | None:
    """Find the "0 of 12" of "0 of 12 nodes positive". The encoder hardly tells digits apart."""
    if (entity["value"], entity.get("organ")) != ("metastasis", "lymph_node"):
        return None
    words, sentence = words_of(doc), sentences_of(doc)[entity["sentence"]]
    edges = words.offsets(sentence["first"], sentence["last"])
    counts = list(lexicon.pattern("node_count").finditer(words.folded, *edges))
    is_none = len(counts) == 1 and counts[0]["positive"] in ("0", "zero", "none")
    return counts[0].span() if is_none else None


def _in_indication(doc: Doc, entity: Entity, flags: list[str], is_hedged: bool) -> list[str]:
    """What an indication suspects is the exam's question, and a lesion that it states was found
    earlier, provided that the report goes on to findings."""
    if section_of(doc, entity)["category"] != "history":
        return flags
    if flags[:1] == ["uncertain"] or (is_hedged and flags == ["historical"]):
        return ["hypothetical"]
    has_findings = any(section["category"] == "findings" for section in state(doc)["sections"])
    return flags or ["historical"] * (has_findings and entity["value"] not in CANCER_TYPES)


def _weigh(entity: Entity, flags: list[str], hinted: set[str], persists: bool) -> list[str]:
    odds = dict(zip(ASSERTIONS, entity["assertions"], strict=True))
    ruled = flags[0] if flags else "present"
    for name in FLAGS.keys() - hinted - {ruled}:
        odds[name] /= _UNHINTED_ODDS
    if persists and ruled != "absent":
        odds["absent"] = 0.0
    odds[ruled] *= _OVERRULE_ODDS
    best = max(odds, key=odds.__getitem__)
    entity["score"] *= odds[best] / (sum(odds.values()) or 1)
    return flags if best == ruled else [best] * (best != "present")


@Language.factory(
    "rad_context",
    default_config={"use_classifier": True},
    default_score_weights={"assertion_f": 1.0, "assertion_per_type": None},
)
def make_context(nlp: Language, name: str, use_classifier: bool) -> RadContext:
    return RadContext(nlp.vocab, use_classifier)
