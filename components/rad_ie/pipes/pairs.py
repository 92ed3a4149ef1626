"""The network that scores pairs of entities, for the classifier and the linker."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from thinc.api import Dropout, Linear, Model, Relu, chain

from rad_ie.pipes.heads import Head, initialize_layers, word_vectors
from rad_ie.pipes.state import Entity

# A pair has up to SLOTS features, each a whole number below SLOT_SIZE.
SLOTS, SLOT_SIZE = 40, 32
_SLOT_STARTS = np.arange(SLOTS, dtype=np.int32) * SLOT_SIZE
_FEATURE_GAIN = 4.0


class Pairs(NamedTuple):
    """Pairs of one Doc's entities. `ends` has each entity's first and last word.

    A pair sees the others through two kinds of pool. For each, `pools` numbers the one that it adds
    to and the one that it reads.
    """

    ends: np.ndarray
    pairs: np.ndarray
    features: np.ndarray
    pools: np.ndarray


def ends_of(entities: Sequence[Entity]) -> np.ndarray:
    return np.array([(e["first"], max(e["last"] - 1, 0)) for e in entities], int).reshape(-1, 2)


def feature_rows(columns: Any, task: int = 0) -> np.ndarray:
    """Turn features, one column a row of `columns`, into rows of the embedding table."""
    rows = np.zeros((SLOTS, np.shape(columns)[1]), np.int32)
    rows[: len(columns)] = columns
    return np.minimum(rows.T, SLOT_SIZE - 1, order="C") + (_SLOT_STARTS + task * SLOTS * SLOT_SIZE)


def build_pair_scorer(
    tok2vec: Model,
    hidden: int,
    outputs: int,
    tasks: int = 1,
    pooled: bool = True,
    vector_dropout: float = 0.0,
) -> Model:
    """Score a pair from both entities' vectors, their product, embedded features and its pools."""
    width = tok2vec.get_dim("nO")
    vectors, project = word_vectors(tok2vec), chain(Dropout(), Linear(4 * hidden, width))
    mix = Linear(hidden, hidden)
    output = chain(Dropout(), Relu(hidden, hidden), Linear(outputs, hidden))
    readers = [Linear(hidden, hidden) for _ in range(2 * pooled)]

    return Model(
        "pair_scorer",
        _score_pairs,
        init=_init_pair_scorer,
        layers=[vectors, project, mix, output, *readers],
        attrs={"shape": (tasks * SLOTS * SLOT_SIZE, hidden), "vector_dropout": vector_dropout},
        params={"E": None},
    )


def _init_pair_scorer(model: Model, X: Any = None, Y: Any = None) -> None:
    initialize_layers(model)
    model.set_param("E", np.zeros(model.attrs["shape"], "f"))


def _end_to_end(numbered: list[np.ndarray], sizes: list[int]) -> np.ndarray:
    """Join each Doc's rows, numbering on from the Doc before."""
    if len(numbered) == 1:
        return numbered[0]
    offsets = np.cumsum([0, *sizes[:-1]])
    return np.concatenate([rows + offset for rows, offset in zip(numbered, offsets, strict=True)])


def read_pools(
    reader: Model, rows: np.ndarray, adds_to: np.ndarray, reads: np.ndarray, is_train: bool
) -> tuple[np.ndarray, Callable]:
    """A pool is the maximum of the rows that add to it, or zeros if none does."""
    order = adds_to.argsort(kind="stable")
    sizes = np.bincount(adds_to, minlength=reads.max(initial=0) + 1)
    filled = sizes.nonzero()[0]
    pools = np.zeros((len(sizes), rows.shape[1]), rows.dtype)
    pools[filled] = np.maximum.reduceat(rows.take(order, 0), (sizes.cumsum() - sizes)[filled])
    messages, backprop_messages = reader(pools, is_train)

    def backprop(d_read: np.ndarray) -> np.ndarray:
        d_messages = np.zeros_like(messages)
        reader.ops.scatter_add(d_messages, reads.astype("int32"), d_read)
        return backprop_messages(d_messages)[adds_to] * (rows == pools[adds_to])

    return messages.take(reads, 0), backprop


def _score_pairs(model: Model, inputs: Any, is_train: bool) -> tuple[np.ndarray, Callable]:
    docs, batch = inputs
    vectors, project, mix, output, *readers = model.layers
    hidden = mix.get_dim("nO")
    ends, backprop_ends = vectors((docs, [p.ends.ravel() for p in batch]), is_train)
    means = (ends[::2] + ends[1::2]) / 2
    kept = model.ops.get_dropout_mask(means.shape, model.attrs["vector_dropout"]) if is_train else 1
    spans, backprop_spans = project(means * kept, is_train)
    left, right = _end_to_end([p.pairs for p in batch], [len(p.ends) for p in batch]).T
    pools = _end_to_end([p.pools for p in batch], [p.pools.max(initial=0) + 1 for p in batch])
    features = np.concatenate([p.features for p in batch])
    a, b = spans[left, : 2 * hidden], spans[right, 2 * hidden :]
    mixed, backprop_mixed = mix(a[:, hidden:] * b[:, hidden:], is_train)
    mixed += a[:, :hidden] + b[:, :hidden]
    table = model.get_param("E")
    # The gain lets a rare feature keep up with the vectors under one learning rate.
    mixed += _FEATURE_GAIN * (np.ones(SLOTS, "f") @ table.take(features, 0))
    own = np.maximum(mixed, 0)
    read = [
        read_pools(r, own, pools[:, n, 0], pools[:, n, 1], is_train) for n, r in enumerate(readers)
    ]
    scores, backprop_scores = output(sum((messages for messages, _ in read), own), is_train)

    def backprop(d_scores: np.ndarray) -> None:
        d_seen = backprop_scores(d_scores)
        d_mixed = sum((backprop_read(d_seen) for _, backprop_read in read), d_seen) * (mixed > 0)
        d_table = np.zeros_like(table)
        for column in features.T:
            model.ops.scatter_add(d_table, np.ascontiguousarray(column), d_mixed)
        model.inc_grad("E", _FEATURE_GAIN * d_table)
        d_product = backprop_mixed(d_mixed)
        d_halves = np.zeros((2, len(spans), 2 * hidden), "f")
        for d_half, rows, other in zip(d_halves, (left, right), (b, a), strict=True):
            d_pairs = np.hstack([d_mixed, d_product * other[:, hidden:]])
            model.ops.scatter_add(d_half, rows.astype("int32"), d_pairs)
        d_spans = np.hstack(list(d_halves))
        backprop_ends(np.repeat(backprop_spans(d_spans) * kept / 2, 2, axis=0))

    return scores, backprop


class PairHead(Head):
    """A pipe around a pair scorer."""

    def _ignore_later_features(self) -> Self:
        """Weights from before a feature existed saw only 0 in its slot. Read any value as that."""
        table = self.model.get_param("E").copy()
        slots = table.reshape(-1, SLOT_SIZE, table.shape[1])
        unused = ~slots[:, 1:].any((1, 2))
        slots[unused] = slots[unused, :1]
        self.model.set_param("E", table)
        return self

    def from_bytes(self, *args: Any, **settings: Any) -> Self:
        return super().from_bytes(*args, **settings)._ignore_later_features()

    def from_disk(self, *args: Any, **settings: Any) -> Self:
        return super().from_disk(*args, **settings)._ignore_later_features()
