"""The encoder in training: a spacy-transformers model over the same sentences and pieces that
rad_encoder reads in use."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from spacy_transformers.data_classes import WordpieceBatch
from spacy_transformers.layers.transformer_model import TransformerModel
from spacy_transformers.span_getters import get_sent_spans
from thinc.api import Model
from tokenizers import Tokenizer
from transformers import BertModel
from transformers.utils.generic import ModelOutput

from rad_ie.pipes.encoder.gate import encoded_ranges
from rad_ie.pipes.encoder.pieces import Pieces
from rad_ie.pipes.state import words_of

_PIECES_PER_BATCH = 400


def _by_length(lengths: list[int]) -> Iterator[list[int]]:
    """Batch sentences of like length. Whole reports in one batch would be mostly padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and lengths[index] * (len(batch) + 1) > _PIECES_PER_BATCH:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _padded(sentences: list[list[int]]) -> WordpieceBatch:
    lengths = list(map(len, sentences))
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(sentences)
    return WordpieceBatch([], ids, mask.astype("f"), lengths, None)


@registry.architectures("rad_ie.SentenceTransformer.v1")
def build_transformer(
    name: str, width: int, word_dropout: float = 0.0, tuned_layers: int | None = None
) -> Model:
    transformer = TransformerModel(name, get_sent_spans, {"use_fast": True}, {})
    loaded: list[Pieces] = []

    def init(model: Model, X: Any = None, Y: Any = None) -> None:
        transformer.initialize()
        if transformer.get_dim("nO") != width:
            raise ValueError(
                f"{name} is {transformer.get_dim('nO')} wide, and the config says {width}."
            )

    def forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[np.ndarray], Callable]:
        if not loaded:
            loaded.append(load_pieces(transformer))
            if tuned_layers:
                _freeze_below(transformer.transformer, tuned_layers)
            else:
                _add_gradients_in_place(transformer.transformer.get_input_embeddings())
        offsets = np.cumsum([0, *map(len, docs)])
        sentences, rows = [], []
        for doc, offset in zip(docs, offsets, strict=False):
            words = words_of(doc)
            for first, last in encoded_ranges(doc):
                sentences.append(loaded[0].of_sentence(words.lower[first:last]))
                rows.append(offset + words.tokens[first:last])
        vectors, steps = np.zeros((offsets[-1], width), "f"), []
        for batch in _by_length([len(ids) for ids, _ in sentences]):
            pieces = _padded([sentences[index][0] for index in batch])
            if is_train:
                pieces.input_ids[np.random.random(pieces.input_ids.shape) < word_dropout] = loaded[
                    0
                ].unknown
            output, backprop_batch = transformer.layers[0](pieces, is_train)
            where = np.concatenate(
                [[(n, first) for first in sentences[i][1]] for n, i in enumerate(batch)]
            ).T
            own_rows = np.concatenate([rows[index] for index in batch])
            hidden = output.last_hidden_state
            vectors[own_rows] = hidden.detach().numpy()[tuple(where)]
            steps.append((backprop_batch, hidden, tuple(where), own_rows))

        def backprop(d_tensors: list[np.ndarray]) -> list[Doc]:
            d_vectors = np.concatenate(d_tensors)
            for backprop_batch, hidden, where, own_rows in steps:
                d_hidden = hidden.new_zeros(hidden.shape)
                d_hidden.numpy()[where] = d_vectors[own_rows]
                backprop_batch(ModelOutput(last_hidden_state=d_hidden))
            return docs

        return np.split(vectors, offsets[1:-1]), backprop

    return Model(
        "sentence_transformer", forward, init=init, layers=[transformer], dims={"nO": width}
    )


def _add_gradients_in_place(table: torch.nn.Embedding) -> None:
    """A whole new table for each batch fragments glibc's heap, by some 6 MB a step."""
    table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)


def _freeze_below(bert: BertModel, tuned_layers: int) -> None:
    for part in (bert.embeddings, *bert.encoder.layer[:-tuned_layers]):
        part.requires_grad_(False)
        for module in part.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0


def load_pieces(transformer: TransformerModel) -> Pieces:
    tokenizer = Tokenizer.from_str(transformer.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return Pieces(tokenizer)
