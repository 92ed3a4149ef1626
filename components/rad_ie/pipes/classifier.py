"""rad_classifier: each entity's value or role, its organ, and a view of its assertion.

The encoder sees one sentence. The features and pools bring the rest of the report, which is what
tells a lung "lesion" from a liver one.
"""

from collections import Counter

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from rad_ie import lexicon
from rad_ie.pipes import features as f
from rad_ie.pipes.encoder.gate import encoded_sentences
from rad_ie.pipes.heads import descend, softmax
from rad_ie.pipes.ner.crf import FORBIDDEN
from rad_ie.pipes.pairs import PairHead, Pairs, build_pair_scorer, ends_of, feature_rows
from rad_ie.pipes.state import (
    FINDING,
    Entity,
    assertion_of,
    entities_of,
    sentences_of,
    state,
    words_of,
)
from rad_ie.vocabulary import ASSERTIONS, CANCER_TYPES, DESCRIPTORS, ORGANS, PREP_GRADES, TYPES

# Rules give these their values, and the model their roles.
ROLES: dict[str, tuple[str | None, ...]] = {
    "MEASURE": ("size", "prior_size", "solid_size", "distance"),
    "DATE": (None, "date", "compared", "exam_date"),
    "LOCATION": (None, "example", "reached"),
}
CHOICES: dict[str, tuple[str | None, ...]] = {
    FINDING: TYPES,
    "PREP": PREP_GRADES,
    **{name.upper(): values for name, values in DESCRIPTORS.items()},
    **ROLES,
}
CLASSES = [(label, choice) for label, choices in CHOICES.items() for choice in choices]
ORGAN_CHOICES = (None, *ORGANS)
_EDGES = np.cumsum([0, len(CLASSES), len(ORGAN_CHOICES), len(ASSERTIONS)]).tolist()
GROUPS = [slice(*edges) for edges in zip(_EDGES, _EDGES[1:], strict=False)]
_MASKS = {
    label: np.array([0 if own == label else FORBIDDEN for own, _ in CLASSES], "f")
    for label in CHOICES
}
_PRESENT = ASSERTIONS.index("present")
# How many sentences back a metastasis looks, and the weights of not being where that finding is.
_SPREAD_REACH, _ANOTHER_ORGAN, _NO_ORGAN = 3, 0.05, 0.2
_MAIN_ORGANS = ("lung", "breast", "colon")


def _report_features(doc: Doc, organs: list[str | None]) -> list[int]:
    lower = words_of(doc).lower
    hints = lexicon.phrases("organ_hints").find(lower)
    votes = Counter([organ for *_, organ in hints] + [o for o in organs if o in _MAIN_ORGANS])
    categories = {section["category"] for section in state(doc)["sections"]}
    return [
        f.ORGAN[max(votes, key=votes.__getitem__, default=None)],
        f.ORGAN[hints[0][2] if hints else None],
        *(min(f.log_bucket(votes[organ]), 3) for organ in _MAIN_ORGANS),
        "findings" in categories,
        "impression" in categories,
        "present_illness" in categories or "past_history" in categories,
        f.log_bucket(len(sentences_of(doc))),
    ]


def _commonest_organs(organs: list[str | None]) -> list[int]:
    """The organ that the report names first, the one that it names most, and how often the lung."""
    named = Counter(organ for organ in organs if organ not in (None, "lymph_node"))
    return [
        f.ORGAN[next(iter(named), None)],
        f.ORGAN[max(named, key=named.__getitem__, default=None)],
        5 * named["lung"] // (named.total() + 1),
    ]


def _neighbours(entities: list[Entity], organs: list[str | None]) -> list[list[int]]:
    """For each entity, the two organs last named before it, and how far back the last one is."""
    rows, last, second, where = [], None, None, 0
    for entity, organ in zip(entities, organs, strict=True):
        distance = min(abs(entity["sentence"] - where), 4)
        rows.append(
            [f.ORGAN[last], f.ORGAN[last if not distance else None], distance, f.ORGAN[second]]
        )
        if organ:
            last, second, where = organ, last, entity["sentence"]
    return rows


def _measure_features(doc: Doc, entity: Entity) -> tuple[int, ...]:
    if entity["label"] != "MEASURE":
        return 0, 0
    is_mm = "mm" in words_of(doc).lower[entity["last"] - 1]
    return f.log_bucket(max(entity["value"])), len(entity["value"]) + 4 * is_mm


def _pools(entities: list[Entity]) -> np.ndarray:
    """An entity sees those of the whole report, and of the last sentence before it that has any."""
    pools = np.zeros((len(entities), 2, 2), int)
    ranks = np.unique([entity["sentence"] for entity in entities], return_inverse=True)[1]
    pools[:, 1, 0], pools[:, 1, 1] = ranks + 1, ranks
    return pools


def instances(doc: Doc) -> tuple[list[int], Pairs]:
    """Return the indexes in `doc.ents` of the entities to classify, each paired with itself."""
    entities, sentences = entities_of(doc), sentences_of(doc)
    encoded = set(encoded_sentences(doc))
    chosen = [
        i for i, e in enumerate(entities) if e["label"] in CHOICES and e["sentence"] in encoded
    ]
    organs = list(map(f.named_organ, entities))
    shared = _report_features(doc, organs)
    commonest = _commonest_organs(organs)
    before, after = _neighbours(entities, organs), _neighbours(entities[::-1], organs[::-1])[::-1]
    rows = []
    for index in chosen:
        entity, section = entities[index], f.section_of(doc, entities[index])
        sentence = sentences[entity["sentence"]]
        rows.append(
            [
                f.LABEL[entity["label"]],
                f.ORGAN[organs[index]],
                f.SECTION[section["category"]],
                f.ORGAN[section["organ"]],
                f.log_bucket((entity["start"] - section["start"]) // 32),
                f.log_bucket(entity["sentence"]),
                f.log_bucket(len(sentences) - entity["sentence"]),
                (entity["first"] < sentence["body"]) + (sentence["first"] < sentence["body"]),
                *before[index],
                *after[index][:3],
                *shared,
                *_measure_features(doc, entity),
                *commonest,
            ]
        )
    pairs = np.repeat(np.arange(len(chosen)), 2).reshape(-1, 2)
    columns = np.array(rows, int).T if rows else np.zeros((0, 0), int)
    own = [entities[index] for index in chosen]
    return chosen, Pairs(ends_of(own), pairs, feature_rows(columns), _pools(own))


def targets(doc: Doc, chosen: list[int]) -> list[tuple[int, int, int]]:
    """A labelled Doc's class, organ and assertion for each entity; -1 where it gives none."""
    entities, spans, rows = entities_of(doc), doc.ents, []
    for index in chosen:
        entity = entities[index]
        label = entity["label"]
        choice = entity.get("role") if label in ROLES else entity["value"]
        rows.append(
            (
                CLASSES.index((label, choice)) if choice in CHOICES[label] else -1,
                ORGAN_CHOICES.index(entity["organ"]) if "organ" in entity else -1,
                ASSERTIONS.index(assertion_of(spans[index])) if label == FINDING else -1,
            )
        )
    return rows


def _probabilities(scores: np.ndarray, labels: list[str]) -> list[np.ndarray]:
    scores[:, GROUPS[0]] += np.array([_MASKS[label] for label in labels]).reshape(-1, len(CLASSES))
    return [softmax(scores[:, group]) for group in GROUPS]


def _place_spread(
    entities: list[Entity], types: list[str | None], organs: np.ndarray, is_present: np.ndarray
) -> None:
    """Weigh a metastasis's organs by the last finding's: "A splenic nodule. It may be spread." """
    last = None
    for row, entity in enumerate(entities):
        if types[row] == "metastasis" and last is not None:
            if entity["sentence"] - entities[last]["sentence"] <= _SPREAD_REACH:
                weights = np.append(_NO_ORGAN, organs[last, 1:] + _ANOTHER_ORGAN)
                organs[row] *= weights / (organs[row] @ weights)
        elif entity["label"] == FINDING and types[row] not in CANCER_TYPES and is_present[row]:
            last = row


class RadClassifier(PairHead):
    def annotate(self, doc: Doc) -> None:
        chosen, pairs = instances(doc)
        if not chosen:
            return
        every = entities_of(doc)
        entities = [every[index] for index in chosen]
        scores = self.model.predict(([doc], [pairs]))
        classes, organs, assertions = _probabilities(scores, [e["label"] for e in entities])
        types = [CLASSES[index][1] for index in classes.argmax(1).tolist()]
        _place_spread(entities, types, organs, assertions.argmax(1) == _PRESENT)
        best = zip(classes.argmax(1).tolist(), organs.argmax(1).tolist(), strict=True)
        class_scores, organ_scores = classes.max(1).tolist(), organs.max(1).tolist()
        for row, (entity, (chosen_class, organ)) in enumerate(zip(entities, best, strict=True)):
            label, choice = CLASSES[chosen_class]
            entity["score"] = entity.get("score", 1.0) * class_scores[row]
            if label in ROLES:
                entity.setdefault("role", choice)
            else:
                entity["value"] = entity["value"] or choice
            if label in (FINDING, "LOCATION"):
                entity["organ"] = ORGAN_CHOICES[organ]
            if label == FINDING:
                entity["score"] *= organ_scores[row]
                entity["assertions"] = assertions[row].tolist()

    def learn(self, docs: list[Doc], references: list[Doc]) -> float:
        chosen, batch = zip(*map(instances, references), strict=True)
        pairs = list(zip(references, chosen, strict=True))
        gold = np.array([row for pair in pairs for row in targets(*pair)], int).reshape(-1, 3)
        labels = [e[i]["label"] for doc, own in pairs for e in [entities_of(doc)] for i in own]
        scores, backprop = self.model.begin_update((docs, batch))
        return descend(_probabilities(scores, labels), gold, backprop)


@registry.architectures("rad_ie.EntityClassifier.v2")
def build_classifier(tok2vec: Model, hidden: int) -> Model:
    return build_pair_scorer(tok2vec, hidden, GROUPS[-1].stop)


@registry.architectures("rad_ie.EntityClassifier.v1")
def build_unpooled_classifier(tok2vec: Model, hidden: int) -> Model:
    """Pipelines that were saved with 0.1 name this."""
    return build_pair_scorer(tok2vec, hidden, GROUPS[-1].stop, pooled=False)


@Language.factory("rad_classifier", requires=["doc.ents"])
def make_classifier(nlp: Language, name: str, model: Model) -> RadClassifier:
    return RadClassifier(nlp, model, name, None)
