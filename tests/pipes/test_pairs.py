"""The pair scorer, and pipelines that an earlier release saved."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from rad_ie.pipes.pairs import SLOT_SIZE, SLOTS, read_pools
from thinc.api import Linear

ADDS_TO, READS = np.array([2, 0, 2, 3]), np.array([2, 1, 0, 2])


def reader_and_rows():
    rows = np.random.default_rng(0).random((4, 3), "f")
    return Linear(3, 3).initialize(), rows


def test_a_pool_is_the_maximum_of_its_rows_or_zeros():
    reader, rows = reader_and_rows()
    shared = np.maximum(rows[0], rows[2])
    pools = np.stack([shared, np.zeros(3, "f"), rows[1], shared])
    read, _ = read_pools(reader, rows, ADDS_TO, READS, False)
    assert read == pytest.approx(reader.predict(pools))


def test_the_pools_gradient_agrees_with_a_small_step():
    reader, rows = reader_and_rows()
    read, backprop = read_pools(reader, rows, ADDS_TO, READS, True)
    gradient = backprop(np.ones_like(read))
    for index in np.ndindex(rows.shape):
        moved = rows.copy()
        moved[index] += 1e-3
        change = read_pools(reader, moved, ADDS_TO, READS, False)[0].sum() - read.sum()
        assert gradient[index] == pytest.approx(change / 1e-3, abs=0.01)


@pytest.fixture
def stored(tmp_path):
    """A tiny pipeline that 0.1.0 trained on one report, with the findings that it gave."""
    shutil.unpack_archive(Path(__file__).parent / "stored" / "0.1.0.zip", tmp_path)
    return tmp_path


def test_a_stored_pipeline_gives_the_findings_that_it_gave(stored):
    expected = srsly.read_json(stored / "expected.json")
    found = spacy.load(stored)(expected["text"])._.findings
    assert [{k: v for k, v in f.to_dict().items() if v} for f in found] == expected["findings"]


def test_stored_weights_ignore_features_that_came_after_them(stored):
    table = spacy.load(stored).get_pipe("rad_linker").model.get_param("E")
    slots = table.reshape(-1, SLOTS, SLOT_SIZE, table.shape[1])
    first, last = slots[0, 0], slots[0, -1]
    assert last.any() and (last == last[0]).all()
    assert not (first == first[0]).all()
