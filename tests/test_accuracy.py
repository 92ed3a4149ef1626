"""The scores may not drop. Each floor is a little under the figure in docs/accuracy.md, since 8-bit
arithmetic differs slightly between processors."""

from pathlib import Path

import pytest
from rad_ie.training.accuracy import compare, corpus_rows, f1, gold_rows, negex_scores

CORPUS = Path(__file__).parents[1] / "corpus"


def below(nlp, rows, **floors):
    comparisons = compare(nlp, rows)
    scores = {key: f1(comparisons, key) for key in floors}
    return {key: score for key, score in scores.items() if score < floors[key]}


def test_held_out_styles(nlp):
    rows = corpus_rows(CORPUS, "test")
    assert not below(nlp, rows, all=0.92, lung=0.92, breast=0.885, colon=0.93, oncology=0.945)


def test_gold(nlp, shared):
    if not (shared / "gold").is_dir():
        pytest.skip("needs the gold files in assets/")
    rows = gold_rows(shared, "test")
    assert not below(nlp, rows, all=0.915, lung=0.87, breast=0.945, colon=0.895, oncology=0.81)


def test_negex(nlp, shared):
    scores = negex_scores(nlp, shared)
    assert scores["negated"]["f"] >= 0.98
    assert scores["historical"]["f"] >= 0.80
