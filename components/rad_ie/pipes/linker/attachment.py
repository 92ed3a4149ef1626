"""Candidate pairs of an attribute and a mention, and of two attributes of one mention."""

from bisect import bisect_left, bisect_right
from itertools import combinations

import numpy as np
from spacy.tokens import Doc

from rad_ie import lexicon, places
from rad_ie.pipes import features as f
from rad_ie.pipes.classifier import CHOICES, ROLES
from rad_ie.pipes.encoder.gate import encoded_sentences
from rad_ie.pipes.pairs import SLOT_SIZE, ends_of, feature_rows
from rad_ie.pipes.state import (
    FINDING,
    Entity,
    assertion_of,
    entities_of,
    sentences_of,
    span_of,
    words_of,
)
from rad_ie.pipes.values import field_of, is_plural, read_count, words_in
from rad_ie.vocabulary import CANCER_TYPES, DESCRIPTORS

ATTACH, APART = 0, 1
# The bits of an entity's marker that say "another", or "the largest", comes just before it.
FOLLOWS_OTHER, SINGLES_OUT = 1, 4
# Only these can tell one finding from another under the same noun.
INDIVIDUATING = ("size_mm", "location", "clock", "distance_cm")
ATTRIBUTES = {"LOCATION", "MEASURE", "CLOCK", "COUNT", "DATE", *map(str.upper, DESCRIPTORS)}
# How far an attribute reaches back, in sentences and mentions: an impression gives causes late.
_REACH, _LONG_REACH = (5, 3), (60, 10)
_MOST_IN_SENTENCE, _MOST_AHEAD, _MOST_CARRIED, _MOST_COMPARED = 8, 2, 3, 24
_LONGEST_FRAGMENT = 7
_POSSIBLE, _SURER, _VERY_SURE = 0.2, 0.6, 0.9
# A cause's odds are spread over the mentions of its finding.
_LIKELY_CAUSE = 0.35
_DISTANCES = np.array([1, 2, 3, 4, 6, 9, 13, 19, 28, 45, 80, 160])


def _signed(distance: np.ndarray) -> np.ndarray:
    return 13 + np.sign(distance) * np.searchsorted(_DISTANCES, np.abs(distance), "right")


class Layout:
    """A Doc's entities as columns, from which the features of many pairs come at once."""

    def __init__(self, doc: Doc) -> None:
        self.doc, self.words, self.entities = doc, words_of(doc), entities_of(doc)
        self.mentions = [i for i, e in enumerate(self.entities) if e["label"] == FINDING]
        self.assertions = {
            index: assertion_of(span_of(doc, self.entities[index])) for index in self.mentions
        }
        self._encoded = set(encoded_sentences(doc))
        self.columns = np.array([self._row(*item) for item in enumerate(self.entities)], int).T
        (self.label, self.value, self.first, self.last, self.sentence, self.line) = self.columns[:6]
        (self.section, self.category, self.organ, self.side, self.heading_side) = self.columns[6:11]
        (self.in_heading, self.assertion, self.plural, self.marker, self.detail) = self.columns[11:]
        self.ends = ends_of(self.entities)
        self._seen = np.cumsum(self.label[:, None] == np.arange(SLOT_SIZE), 0)
        # The sides, sites and organs that each sentence names.
        self.named = np.zeros((self.sentence[-1] + 1, 3), int)
        bits = [f.place_bits(tuple(f.atoms_of(entity))) for entity in self.entities]
        np.bitwise_or.at(self.named, self.sentence, np.array(bits))
        marks = [1 if w in ",;" else 2 if w in ("and", "or") else 0 for w in self.words.lower]
        self._commas, self._ands = np.cumsum(np.array([*marks, 0])[:, None] == (1, 2), 0).T

    def _row(self, index: int, entity: Entity) -> tuple[int, ...]:
        label, atoms = entity["label"], f.atoms_of(entity)
        sentence, section = (
            sentences_of(self.doc)[entity["sentence"]],
            f.section_of(self.doc, entity),
        )
        choice = entity.get("role") if label in ROLES else entity["value"]
        choices = CHOICES.get(label, ())
        value = choices.index(choice) + 1 if choice in choices else 0
        if label == "COUNT":
            value = read_count(words_in(self.words, entity)) or 0
        is_mention = label == FINDING
        return (
            *(f.LABEL[label], value, entity["first"], entity["last"], entity["sentence"]),
            *(sentence["line"], sentence["section"], f.SECTION[section["category"]]),
            f.ORGAN[entity.get("organ") if is_mention else f.named_organ(entity)],
            f.SIDE[places.side_of(atoms)] if atoms else 0,
            f.SIDE[section["side"]],
            entity["first"] < sentence["body"],
            f.ASSERTION[self.assertions.get(index)],
            is_mention and is_plural(self.words, entity),
            self._marker(max(sentence["first"], entity["first"] - 8), entity["first"]),
            min(len(atoms), 4) + 5 * (entity["sentence"] in self._encoded),
        )

    def is_read(self, index: int) -> bool:
        """Whether a sentence was encoded, or is a fragment such as "Side: left" that needn't be."""
        sentence = sentences_of(self.doc)[index]
        return index in self._encoded or sentence["last"] - sentence["body"] <= _LONGEST_FRAGMENT

    def _marker(self, first: int, last: int) -> int:
        lead = self.words.lower[first:last]
        return (
            FOLLOWS_OTHER * (not lexicon.word_set("others").isdisjoint(lead))
            + 2 * (not lexicon.word_set("anaphors").isdisjoint(lead))
            + SINGLES_OUT * (not lexicon.word_set("superlatives").isdisjoint(lead))
            + 8 * ("the" in lead)
        )

    def between(self, a: np.ndarray, b: np.ndarray, label: np.ndarray | int) -> np.ndarray:
        low, high = np.minimum(a, b), np.maximum(a, b)
        return np.minimum(self._seen[np.maximum(high - 1, low), label] - self._seen[low, label], 5)

    def in_sentence(self, index: np.ndarray, label: np.ndarray | int) -> np.ndarray:
        first = np.searchsorted(self.sentence, self.sentence[index])
        last = np.searchsorted(self.sentence, self.sentence[index], "right") - 1
        count = self._seen[last, label] - self._seen[first, label] + (self.label[first] == label)
        return np.minimum(count, 4)

    def likeness(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """How far two entities' sentences agree in side, in site and in organ; 0 within one."""
        first, second = self.sentence[a], self.sentence[b]
        one, other = self.named[first], self.named[second]
        overlap = one & other > 0
        agreement = 1 + (one > 0) + 2 * (other > 0) + overlap + (overlap & (one == other))
        return agreement.T * (first != second)

    def spacing(self, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
        gap = np.where(a < b, self.first[b] - self.last[a] + 1, self.last[b] - self.first[a] - 1)
        return [
            _signed(gap),
            _signed(self.sentence[b] - self.sentence[a]),
            np.minimum(np.abs(self.line[a] - self.line[b]), 3),
            np.minimum(np.abs(self.section[a] - self.section[b]), 3),
            np.minimum(np.abs(self._commas[self.first[a]] - self._commas[self.first[b]]), 4),
            np.minimum(np.abs(self._ands[self.first[a]] - self._ands[self.first[b]]), 3),
            self.between(a, b, f.LABEL[FINDING]),
            self.category[a],
            self.category[b],
            self.marker[a],
            self.marker[b],
        ]


def _reachable(layout: Layout, index: int, sentences: list[int]) -> list[int]:
    entity, mentions = layout.entities[index], layout.mentions
    sentence, is_cause = entity["sentence"], field_of(entity) == "causes"
    reach, most = _LONG_REACH if is_cause or entity["label"] == "CHANGE" else _REACH
    at = bisect_left(mentions, index)
    start, end = bisect_left(sentences, sentence), bisect_right(sentences, sentence)
    earlier = mentions[max(bisect_left(sentences, sentence - reach), start - 4 * most) : start]
    own = mentions[max(start, at - _MOST_IN_SENTENCE) : min(end, at + _MOST_IN_SENTENCE)]
    later = mentions[end : min(end + _MOST_AHEAD, bisect_right(sentences, sentence + 2))]
    if is_cause:
        earlier, own, later = (
            [m for m in part if _can_have_cause(layout.entities[m])]
            for part in (earlier, own, later)
        )
    return earlier[-most:] + own + later


def _can_have_cause(mention: Entity) -> bool:
    return mention.get("organ") == "lung" and mention["value"] not in CANCER_TYPES


def attachment_pairs(layout: Layout) -> np.ndarray:
    """Return (attribute, mention) rows. A cancer is a candidate cause of a lung finding."""
    sentences = [layout.entities[mention]["sentence"] for mention in layout.mentions]
    pairs: set[tuple[int, int]] = set()
    sided: list[int] = []
    headings: list[int] = []
    sides, in_heading = layout.side.tolist(), layout.in_heading.tolist()
    for index, entity in enumerate(layout.entities):
        is_mention = entity["label"] == FINDING
        is_attribute = entity["label"] in ATTRIBUTES or (
            is_mention and entity["value"] in CANCER_TYPES
        )
        if is_attribute and layout.is_read(entity["sentence"]):
            pairs.update((index, m) for m in _reachable(layout, index, sentences) if m != index)
        if is_mention:
            carriers = sided[:1] + sided[-_MOST_CARRIED:] + headings[-2:]
            pairs.update((carrier, index) for carrier in carriers)
        if sides[index]:
            sided.append(index)
        if in_heading[index] and entity["label"] == "LOCATION":
            headings.append(index)
    return np.array(sorted(pairs), int).reshape(-1, 2)


def attachment_features(layout: Layout, pairs: np.ndarray) -> np.ndarray:
    a, m = pairs.T
    side = layout.side
    sides_seen = np.cumsum(side[:, None] == np.arange(4), 0)
    sides_seen[:, 0] = 0
    passed = sides_seen[np.maximum(a, m) - 1] - sides_seen[np.minimum(a, m)]
    same_passed = passed[np.arange(len(a)), side[a]]
    own_sides, this_side = layout.named[layout.sentence[m], 0], (1 << side[a]) >> 1
    organ, is_present = layout.organ[m], layout.assertion == f.ASSERTION["present"]
    rivals = np.cumsum((layout.organ * is_present)[:, None] == np.arange(len(f.ORGAN) + 1), 0)
    # Only a linked measure has a labelled role, so in training the role would give the link away.
    value = np.where(layout.label[a] == f.LABEL["MEASURE"], 0, layout.value[a])
    columns = [
        *(layout.label[a], value, layout.organ[a], layout.detail[a], side[a]),
        *(layout.value[m], organ, layout.assertion[m], layout.plural[m]),
        *layout.spacing(a, m),
        layout.between(a, m, layout.label[a]),
        layout.in_sentence(a, f.LABEL[FINDING]),
        layout.in_sentence(m, layout.label[a]),
        layout.in_heading[a] + 2 * layout.in_heading[m],
        np.where(layout.organ[a] == 0, 0, 1 + (layout.organ[a] == organ)),
        np.where(layout.heading_side[m] == 0, 0, 1 + (layout.heading_side[m] == side[a])),
        np.where(own_sides == 0, 0, 1 + (own_sides & this_side > 0) + (own_sides == this_side)),
        np.minimum(same_passed, 2) + 3 * np.minimum(passed.sum(1) - same_passed, 2),
        np.minimum(sides_seen[-1].sum() - sides_seen[-1, side[a]], 3),
        np.minimum(layout.sentence[a], 3),
        *layout.likeness(a, m),
        np.minimum(rivals[-1, organ], 6),
        np.minimum(np.abs(rivals[a, organ] - rivals[m, organ]), 4),
    ]
    return feature_rows(columns, ATTACH)


def _likely_pairs(
    entities: list[Entity], scores: dict[tuple[int, int], float]
) -> set[tuple[int, int]]:
    """The NER tags a descriptor because it describes something. So where two mentions of its
    sentence split the odds, the likelier takes it."""
    likely = {
        (a, m)
        for (a, m), score in scores.items()
        if score > 0.5 or (score > _LIKELY_CAUSE and field_of(entities[a]) == "causes")
    }
    placed = {attribute for attribute, _ in likely}
    doubtful = [
        (score, a, m) for (a, m), score in scores.items() if score > _POSSIBLE and a not in placed
    ]
    for _, a, m in sorted(doubtful, reverse=True):
        is_local = entities[a]["sentence"] == entities[m]["sentence"]
        if is_local and a not in placed and entities[a]["label"].lower() in DESCRIPTORS:
            likely.add((a, m))
            placed.add(a)
    return likely


def choose_attachments(
    layout: Layout, scores: dict[tuple[int, int], float]
) -> dict[int, list[int]]:
    """Map each mention to its attributes. One from another sentence, a cause aside, must be surer,
    and very sure to add a size or a place where the mention's own sentence gives one."""
    entities = layout.entities
    likely = [(a, m, field_of(entities[a])) for a, m in sorted(_likely_pairs(entities, scores))]
    local = {(a, m) for a, m, _ in likely if entities[a]["sentence"] == entities[m]["sentence"]}
    filled = {(m, field) for a, m, field in likely if (a, m) in local and field in INDIVIDUATING}
    attached: dict[int, list[int]] = {mention: [] for mention in layout.mentions}
    for a, m, field in likely:
        if "is_denied" in entities[a] and (field == "change" or layout.assertions[m] != "absent"):
            continue
        needed = _VERY_SURE if (m, field) in filled else _SURER
        if (a, m) in local or field == "causes" or scores[a, m] > needed:
            attached[m].append(a)
    return attached


def sibling_pairs(layout: Layout, attached: dict[int, list[int]]) -> np.ndarray:
    """Return (attribute, attribute, mention) rows, for each mention that could name several."""
    rows = []
    for mention, attributes in attached.items():
        fields = [field_of(layout.entities[index]) for index in attributes[:_MOST_COMPARED]]
        if any(fields.count(field) > 1 for field in INDIVIDUATING):
            rows += [(*pair, mention) for pair in combinations(attributes[:_MOST_COMPARED], 2)]
    return np.array(rows, int).reshape(-1, 3)


def sibling_features(
    layout: Layout, rows: np.ndarray, attached: dict[int, list[int]]
) -> np.ndarray:
    ranks: dict[tuple[int, int], tuple[int, int]] = {}
    totals: dict[int, tuple[int, ...]] = {}
    for mention in set(rows[:, 2].tolist()):
        own = attached[mention]
        fields = [field_of(layout.entities[index]) for index in own]
        for position, (index, field) in enumerate(zip(own, fields, strict=True)):
            ranks[index, mention] = fields[:position].count(field), fields.count(field)
        count = max(
            (layout.value[i] for i, x in zip(own, fields, strict=True) if x == "count"), default=-1
        )
        respectively = (
            "respectively" in layout.words.lower[layout.first[own[0]] : layout.last[own[-1]] + 3]
        )
        totals[mention] = (*map(fields.count, INDIVIDUATING), count + 1, respectively)
    a, b, m = rows.T
    rank_a, of_a, rank_b, of_b, *total = np.array(
        [(*ranks[i, k], *ranks[j, k], *totals[k]) for i, j, k in rows.tolist()]
    ).T
    columns = [
        *(layout.label[a], layout.label[b], layout.value[a], layout.value[b]),
        *(layout.value[m], layout.organ[m], layout.assertion[m], layout.plural[m]),
        *layout.spacing(a, b),
        *(rank_a, of_a, rank_b, of_b, *total),
        (rank_a == rank_b) + 2 * (of_a == of_b) + 4 * (layout.label[a] == layout.label[b]),
        (a < m) + 2 * (b < m),
        4 * layout.side[a] + layout.side[b],
        layout.detail[a],
        layout.detail[b],
        layout.between(a, b, layout.label[a]),
        layout.between(a, b, layout.label[b]),
    ]
    return feature_rows(columns, APART)
