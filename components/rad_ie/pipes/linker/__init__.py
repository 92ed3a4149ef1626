"""rad_linker: attach attributes to mentions, split a noun that names several things, and join the
mentions of one thing. One learned pair scorer makes all three decisions."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import pairwise, permutations
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from rad_ie import places
from rad_ie.pipes import features as f
from rad_ie.pipes.heads import descend, second_of_two, softmax
from rad_ie.pipes.linker import gold
from rad_ie.pipes.linker.attachment import (
    FOLLOWS_OTHER,
    Layout,
    attachment_features,
    attachment_pairs,
    choose_attachments,
    sibling_features,
    sibling_pairs,
)
from rad_ie.pipes.linker.joining import DISTINCT, Group, join
from rad_ie.pipes.linker.units import Unit, split, unit_features, unit_pairs
from rad_ie.pipes.pairs import SLOTS, PairHead, Pairs, build_pair_scorer, ends_of
from rad_ie.pipes.scorers import score_relations
from rad_ie.pipes.state import FINDING, Entity, entities_of, state
from rad_ie.pipes.values import field_of
from rad_ie.vocabulary import SIDES

# The model's outputs, a softmax each: is it attached; is its side the mention's; are two attributes
# of different things; and the relation of two units.
_ATTACHED, _SIDE, _APART, _JOINED = _OUTPUTS = [slice(*s) for s in pairwise((0, 2, 4, 6, 10))]
# Log odds added to the scorer's. A wrong split invents a whole finding, which is worse than a wrong
# merge. Lung reports restate most.
_ONE_FINDING, _ONE_IN_LUNG, _ONE_PART = 0.5, 2.5, 0.5


def _has_mentions(doc: Doc) -> bool:
    return any(entity["label"] == FINDING for entity in entities_of(doc))


def _look_up(scores: dict[tuple[int, int], float], a: int, b: int) -> float:
    return scores.get((a, b), 0.0)


def _is_countable(layout: Layout, attributes: list[int]) -> bool:
    """A list of places alone describes one group. It takes a number, two sizes or "another"."""
    fields = [field_of(layout.entities[index]) for index in attributes]
    has_number = any(
        field == "count" and layout.value[i] for i, field in zip(attributes, fields, strict=True)
    )
    located = [i for i, field in zip(attributes, fields, strict=True) if field == "location"]
    return (
        has_number
        or any(layout.marker[index] & FOLLOWS_OTHER for index in located[1:])
        or any(fields.count(field) > 1 for field in ("size_mm", "clock", "distance_cm"))
    )


def _counted_places(layout: Layout, mention: int, attributes: list[int]) -> dict[int, list[str]]:
    """Map places to their sites where "two nodules" have exactly two: one lies in each."""
    organ = layout.entities[mention].get("organ")
    sites = {i: places.sites_of([f.atoms_of(layout.entities[i])], organ) for i in attributes}
    sites = {index: own for index, own in sites.items() if len(own) == 1}
    counts = [layout.value[i] for i in attributes if layout.entities[i]["label"] == "COUNT"]
    return sites if counts == [len({own[0] for own in sites.values()})] else {}


def _carried(sides: dict[int, tuple[float, str]], mention: int, parts: int) -> str | None:
    """Of nodules in both lungs, no one is bilateral."""
    side = sides.get(mention, (0, None))[1]
    return None if parts > 1 and side == "bilateral" else side


def _pools(pairs: np.ndarray) -> np.ndarray:
    """A pair sees its rivals: those with the same first entity, and those with the same second."""
    return pairs[:, :, None].repeat(2, 2)


def store_links(
    doc: Doc, units: list[Unit], groups: Iterable[Group], scores: dict[tuple[int, int], float]
) -> None:
    """Keep the groups for rad_report, and the same decisions as `doc._.relations`."""
    entities: list[Entity] = entities_of(doc)
    links = {
        (unit.mention, index, f"has_{field_of(entities[index])}"): scores.get(
            (index, unit.mention), 1.0
        )
        for unit in units
        for index in unit.attributes
    }
    state(doc)["groups"] = []
    for group in groups:
        parts: dict[str, Any] = {"score": group.score}
        for name, members in (("own", group.own), ("shared", group.shared)):
            parts[name] = [
                {key: value for key, value in vars(units[i]).items() if key != "numbers"}
                for i in members
            ]
        state(doc)["groups"].append(parts)
        for earlier, later in pairwise(
            sorted({units[i].mention for i in group.own + group.shared})
        ):
            links[later, earlier, "same_as"] = group.score
    state(doc)["relations"] = [
        {"head": head, "child": child, "label": label, "score": round(score, 3)}
        for (head, child, label), score in links.items()
    ]


class RadLinker(PairHead):
    def _predict(self, layout: Layout, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        used = np.zeros(len(layout.ends), bool)
        used[pairs] = True
        pairs = used.cumsum()[pairs] - 1
        instances = Pairs(layout.ends[used], pairs, features, _pools(pairs))
        return self.model.predict(([layout.doc], [instances]))

    def _attach(
        self, layout: Layout
    ) -> tuple[dict[tuple[int, int], float], dict[int, tuple[float, str]]]:
        """Score each (attribute, mention), and find each mention's likeliest side."""
        pairs = attachment_pairs(layout)
        if not len(pairs):
            return {}, {}
        scores = self._predict(layout, pairs, attachment_features(layout, pairs))
        linked, sided = second_of_two(scores[:, _ATTACHED]), second_of_two(scores[:, _SIDE])
        sides: dict[int, tuple[float, str]] = {}
        for row in np.flatnonzero((sided > 0.5) & (layout.side[pairs[:, 0]] > 0)).tolist():
            place, mention = pairs[row].tolist()
            candidate = float(sided[row]), SIDES[layout.side[place] - 1]
            sides[mention] = max(sides.get(mention, candidate), candidate)
        return dict(zip(map(tuple, pairs.tolist()), linked.tolist(), strict=True)), sides

    def _split(self, layout: Layout, attached: dict[int, list[int]]) -> dict[int, list[list[int]]]:
        parts = {mention: [attributes] for mention, attributes in attached.items()}
        countable = {m: own for m, own in attached.items() if _is_countable(layout, own)}
        if len(rows := sibling_pairs(layout, countable)):
            scores = self._predict(layout, rows[:, :2], sibling_features(layout, rows, attached))
            scores[:, _APART.start] += _ONE_PART
            apart: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)
            for (a, b, mention), score in zip(
                rows.tolist(), second_of_two(scores[:, _APART]).tolist(), strict=True
            ):
                apart[mention][a, b] = apart[mention][b, a] = score
            for mention, own in apart.items():
                sites = _counted_places(layout, mention, attached[mention])
                own |= {(a, b): float(sites[a] != sites[b]) for a, b in permutations(sites, 2)}
                parts[mention] = split(layout, attached[mention], partial(_look_up, own))
        return parts

    def annotate(self, doc: Doc) -> None:
        if not _has_mentions(doc):
            store_links(doc, [], [], {})
            return
        layout = Layout(doc)
        scores, sides = self._attach(layout)
        attached = choose_attachments(layout, scores)
        sureness = dict.fromkeys(attached, 1.0)
        for (_, mention), score in scores.items():
            sureness[mention] *= max(score, 1 - score)
        units = [
            Unit(
                mention,
                part,
                _carried(sides, mention, len(parts)),
                len(parts) > 1,
                sureness[mention],
            )
            for mention, parts in self._split(layout, attached).items()
            for part in parts
        ]
        rows, relations = unit_pairs(layout, units), np.zeros((0, 4))
        if len(rows):
            mentions = np.array([unit.mention for unit in units])
            features, conflicts = unit_features(layout, units, rows)
            scores_of_pairs = self._predict(layout, mentions[rows], features)[:, _JOINED]
            in_lung = layout.organ[mentions[rows[:, 1]]] == f.ORGAN["lung"]
            prior = np.where(in_lung, _ONE_IN_LUNG, _ONE_FINDING)
            scores_of_pairs[:, DISTINCT] += conflicts - prior
            relations = softmax(scores_of_pairs)
        store_links(doc, units, join(units, rows, relations), scores)

    def learn(self, docs: list[Doc], references: list[Doc]) -> float:
        batch, targets = zip(*map(training_pairs, references), strict=True)
        scores, backprop = self.model.begin_update((docs, batch))
        return descend([softmax(scores[:, o]) for o in _OUTPUTS], np.concatenate(targets), backprop)


def training_pairs(doc: Doc) -> tuple[Pairs, np.ndarray]:
    """Return a labelled Doc's pairs, and their target for each output; -1 where it has none."""
    entities = entities_of(doc)
    pairs, features = [np.zeros((0, 2), int)], [np.zeros((0, SLOTS), np.int32)]
    targets: list[tuple[int, int, int, int]] = []
    if _has_mentions(doc):
        layout, attached = Layout(doc), gold.gold_attachments(entities)
        if len(rows := attachment_pairs(layout)):
            pairs.append(rows)
            features.append(attachment_features(layout, rows))
            targets += [
                (a in attached[m], gold.gives_side(layout, a, m, attached[m]), -1, -1)
                for a, m in rows.tolist()
            ]
        if len(rows := sibling_pairs(layout, attached)):
            pairs.append(rows[:, :2])
            features.append(sibling_features(layout, rows, attached))
            targets += [(-1, -1, gold.are_apart(entities, a, b), -1) for a, b, _ in rows.tolist()]
        units = [gold.blurred(unit) for unit in gold.gold_units(layout, attached)]
        if len(rows := unit_pairs(layout, units)):
            pairs.append(np.array([unit.mention for unit in units])[rows])
            features.append(unit_features(layout, units, rows)[0])
            targets += [
                (-1, -1, -1, gold.relation_of(units[i], units[j])) for i, j in rows.tolist()
            ]
    # In use each task runs alone, so tasks share no pools.
    pools = np.concatenate([_pools(own) + n * len(entities) for n, own in enumerate(pairs)])
    instances = Pairs(ends_of(entities), np.concatenate(pairs), np.concatenate(features), pools)
    return instances, np.array(targets, int).reshape(-1, len(_OUTPUTS))


@registry.architectures("rad_ie.Linker.v2")
def build_linker(tok2vec: Model, hidden: int, vector_dropout: float = 0.0) -> Model:
    outputs = _OUTPUTS[-1].stop
    return build_pair_scorer(tok2vec, hidden, outputs, tasks=3, vector_dropout=vector_dropout)


@registry.architectures("rad_ie.Linker.v1")
def build_unpooled_linker(tok2vec: Model, hidden: int) -> Model:
    """Pipelines that were saved with 0.1 name this."""
    return build_pair_scorer(tok2vec, hidden, _OUTPUTS[-1].stop, tasks=3, pooled=False)


@Language.factory(
    "rad_linker",
    requires=["doc.ents"],
    assigns=["doc._.relations"],
    default_score_weights={"rel_f": 1.0, "rel_p": 0.0, "rel_r": 0.0, "rel_per_type": None},
)
def make_linker(nlp: Language, name: str, model: Model) -> RadLinker:
    return RadLinker(nlp, model, name, score_relations)
