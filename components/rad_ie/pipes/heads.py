"""What the learned pipes share: reading the encoder's vectors, and learning from a softmax."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model, NumpyOps, Optimizer, set_dropout_rate
from threadpoolctl import LibController, ThreadpoolController

from rad_ie.pipes.state import words_of


def word_vectors(tok2vec: Model) -> Model:
    """Take Docs and some words of each, and give those words' vectors end to end."""

    return Model("word_vectors", _gather_words, layers=[tok2vec])


def _gather_words(model: Model, inputs: Any, is_train: bool) -> tuple[np.ndarray, Callable]:
    docs, indexes = inputs
    if not is_train and any(len(doc.tensor) != len(doc) for doc in docs):
        # The listener would give zeros, and the findings would be silently wrong.
        raise ValueError("This pipe needs vectors: run rad_encoder before it.")
    tensors, backprop_tensors = model.layers[0](docs, is_train)
    rows = [words_of(doc).tokens[own] for doc, own in zip(docs, indexes, strict=True)]

    def backprop(d_vectors: np.ndarray) -> None:
        parts = np.split(d_vectors, np.cumsum([len(own) for own in rows])[:-1])
        d_tensors = [np.zeros_like(tensor) for tensor in tensors]
        for d_tensor, own, part in zip(d_tensors, rows, parts, strict=True):
            np.add.at(d_tensor, own, part)
        backprop_tensors(d_tensors)

    return np.concatenate([t[own] for t, own in zip(tensors, rows, strict=True)]), backprop


def initialize_layers(model: Model, X: Any = None, Y: Any = None) -> None:
    for layer in model.layers:
        layer.initialize()


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def second_of_two(scores: np.ndarray) -> np.ndarray:
    """The second column of a softmax over two."""
    return 0.5 + 0.5 * np.tanh((scores[:, 1] - scores[:, 0]) / 2)


def descend(outputs: list[np.ndarray], targets: np.ndarray, backprop: Callable) -> float:
    """Backpropagate the cross-entropy of several softmax outputs. A target of -1 is unknown."""
    loss = 0.0
    for gradient, truth in zip(outputs, targets.T, strict=True):
        rows = np.flatnonzero(truth >= 0)
        loss -= float(np.log(gradient[rows, truth[rows]] + 1e-9).sum())
        gradient[rows, truth[rows]] -= 1
        gradient[truth < 0] = 0
    backprop(np.hstack(outputs))
    return loss


@cache
def _thread_pools() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class Head(TrainablePipe):
    """A pipe that reads the encoder. It predicts for one Doc at a time, so that a report's result
    never depends on its batch."""

    def __init__(self, nlp: Language, model: Model, name: str, scorer: Callable | None) -> None:
        self.vocab, self.model, self.name, self.scorer = nlp.vocab, model, name, scorer
        self.cfg: dict[str, Any] = {}
        for layer in model.walk():
            # On matrices this small, NumPy's BLAS is nearly three times as fast as Thinc's.
            layer.ops = NumpyOps(use_blis=False)

    def annotate(self, doc: Doc) -> None:
        raise NotImplementedError

    def learn(self, docs: list[Doc], references: list[Doc]) -> float:
        """Backpropagate once, even with nothing to learn: the encoder waits for every listener."""
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        # More threads would only spin, and take cores from other workers.
        # The controller's own `limit` gathers more than this needs, at a cost on short reports.
        widths = [(pool, pool.num_threads) for pool in _thread_pools()]
        try:
            for pool, _ in widths:
                pool.set_num_threads(1)
            self.annotate(doc)
        finally:
            for pool, width in widths:
                pool.set_num_threads(width)
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for doc in stream:
            try:
                yield self(doc)
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)

    def initialize(self, get_examples: Callable, *, nlp: Language | None = None) -> None:
        self.model.initialize()

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples, losses = list(examples), {} if losses is None else losses
        set_dropout_rate(self.model, drop)
        loss = self.learn([eg.predicted for eg in examples], [eg.reference for eg in examples])
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses
