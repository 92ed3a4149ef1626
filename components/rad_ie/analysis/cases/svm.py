"""A linear SVM on TF-IDF. Everything that is learned is learned from the rows given to `fit`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.feature_selection import chi2
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from rad_ie.analysis.cases.features import WIDTH, Counts, take
from rad_ie.analysis.learning.metrics import best_cutoff
from rad_ie.analysis.learning.splits import SEED, Split, out_of_fold, patient_folds
from rad_ie.errors import InputError

# The folds that set the cut-off, and so the fewest patients that a class can have.
INNER_FOLDS = 3
# The length of each block's vector. The smaller blocks would otherwise outweigh the words.
_LENGTHS = {"words": 1.0, "concepts": 0.5, "metadata": 0.5}


@dataclass(frozen=True, repr=False)
class Svm:
    """For each block: the hashed columns in use, their IDF, and their weights."""

    columns: dict[str, np.ndarray]
    idf: dict[str, np.ndarray]
    weights: dict[str, np.ndarray]
    bias: float

    def contributions(self, counts: Counts, block: str) -> sparse.csr_matrix:
        """What each feature of a block adds to each row's score, in its hashed column."""
        columns = self.columns[block]
        values = _tf_idf(counts[block][:, columns], self.idf[block], _LENGTHS[block])
        added = values.data * self.weights[block][values.indices]
        shape = (values.shape[0], WIDTH)
        return sparse.csr_matrix((added, columns[values.indices], values.indptr), shape)

    def scores(self, counts: Counts) -> np.ndarray:
        """An admission is predicted to be a case where its score is over 0."""
        sums = [self.contributions(counts, block).sum(axis=1).A1 for block in self.columns]
        return np.sum(sums, axis=0, dtype=float) + self.bias


def _tf_idf(counts: sparse.csr_matrix, idf: np.ndarray, length: float) -> sparse.csr_matrix:
    values = counts.copy()
    values.data = (1 + np.log(values.data)) * idf[values.indices]
    return normalize(values, copy=False) * length if values.nnz else values


def _used_columns(counts: Counts, labels: np.ndarray, select: int | None) -> dict[str, np.ndarray]:
    # A feature of one admission only can't carry over to another.
    columns = {name: np.flatnonzero(block.getnnz(axis=0) > 1) for name, block in counts.items()}
    if not any(map(len, columns.values())):
        raise InputError("The labelled admissions share no words, so there is nothing to learn.")
    if select is None:
        return columns
    present = sparse.hstack([counts[name][:, used].sign() for name, used in columns.items()], "csr")
    strength = chi2(present, labels)[0]
    is_chosen = np.isin(np.arange(len(strength)), np.argsort(-strength, kind="stable")[:select])
    return {name: columns[name][part] for name, part in _by_block(is_chosen, columns).items()}


def _by_block(values: np.ndarray, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    ends = np.cumsum([len(used) for used in columns.values()])
    return dict(zip(columns, np.split(values, ends[:-1]), strict=True))


def _fit_weights(counts: Counts, labels: np.ndarray, select: int | None) -> Svm:
    columns, idf, blocks = _used_columns(counts, labels, select), {}, []
    for name, used in columns.items():
        block = counts[name][:, used]
        idf[name] = (1 + np.log((1 + len(labels)) / (1 + block.getnnz(axis=0)))).astype(np.float32)
        blocks.append(_tf_idf(block, idf[name], _LENGTHS[name]))
    fitted = LinearSVC(class_weight="balanced", dual=True, tol=0.01, random_state=SEED)
    fitted.fit(sparse.hstack(blocks, "csr"), labels)
    weights = _by_block(fitted.coef_[0].astype(np.float32), columns)
    return Svm(columns, idf, weights, float(fitted.intercept_[0]))


def cutoff(labels: np.ndarray, scores: np.ndarray) -> float:
    """The SVM's own boundary, unless another gains more than a standard error of F1."""
    best = best_cutoff(labels, scores)
    own, moved = f1_score(labels, scores > 0), f1_score(labels, scores > best)
    return best if moved - own > np.sqrt(own * (1 - own) / np.count_nonzero(labels)) else 0.0


def fit(counts: Counts, labels: np.ndarray, patients: np.ndarray, select: int | None) -> Svm:
    """With rare cases the SVM's own boundary is a poor cut-off, so inner folds move it."""
    if select is not None and select < 1:
        raise InputError("--select must be 1 or more.")

    def held_out_scores(split: Split) -> np.ndarray:
        svm = _fit_weights(take(counts, split.train), labels[split.train], select)
        return svm.scores(take(counts, split.test))

    scores = out_of_fold(patient_folds(labels, patients, INNER_FOLDS), held_out_scores)
    svm = _fit_weights(counts, labels, select)
    return replace(svm, bias=svm.bias - cutoff(labels, scores))
