import os
import subprocess
import sys
import zipfile
from itertools import islice

import pytest
import spacy
from rad_ie.cli import main as rad_ie
from rad_ie.labels.references import rule_pipeline
from rad_ie.labels.sources import read_labelled
from rad_ie.tables.store import Store
from rad_ie.training import finetune
from rad_ie.training.reader import stream

PLAIN = "There is a 7 mm solid nodule in the right upper lobe. No mass."
MARKED = "A [5 mm](size 1) [polyp](polyp 1 colon) in the [rectum](at:rectum 1).\n=== colon\n"


@pytest.fixture
def site(pytestconfig):
    return pytestconfig.rootpath / "examples" / "site"


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus" / "reports").mkdir(parents=True)
    (tmp_path / "corpus" / "splits.json").write_text("{}")
    (tmp_path / "corpus" / "reports" / "style.txt").write_text(MARKED)
    return tmp_path / "corpus"


def adapt(*arguments):
    return finetune.main(list(map(str, arguments)))


def gist(doc):
    return [(f.type, f.assertion, f.sites, f.size_mm) for f in doc._.findings]


def test_terms_and_cues_are_saved_and_reach_extract_and_the_wheel(site, tmp_path):
    out = tmp_path / "ours"
    assert adapt("--site", site / "site.toml", "-o", out, "--name", "st_x", "--version", "2.1") == 0
    (tmp_path / "a.txt").write_text("CT CHEST\nThere is a 7 mm lung NDL in the RSL. Lung MSS NS.")
    arguments = ["extract", tmp_path / "a.txt", "-o", tmp_path / "run", "--model", out / "pipeline"]
    assert rad_ie(list(map(str, arguments))) == 0
    run = Store(tmp_path / "run")
    assert run.read("findings", ["type", "assertion", "sites"]).values.tolist() == [
        ["nodule", "present", ["RUL"]],
        ["mass", "absent", []],
    ]
    assert run.manifest["pipeline"]["name"] == "en_rad_ie_st_x"

    with zipfile.ZipFile(out / "en_rad_ie_st_x-2.1-py3-none-any.whl") as wheel:
        wheel.extractall(tmp_path / "installed")
        assert b"Requires-Dist: en-rad-ie>=" in wheel.read("en_rad_ie_st_x-2.1.dist-info/METADATA")
    script = "import spacy; print(spacy.load('en_rad_ie_st_x')('A lung NDL.')._.findings[0].type)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [
        b"nodule"
    ]


def test_training_starts_from_the_shipped_weights(site):
    export = pytest.importorskip("rad_ie.training.export", reason="needs the train extra")
    base = spacy.load("en_rad_ie")
    examples = list(islice(stream(base, read_labelled(site / "train.txt")), 1))
    resumed = export.to_runtime(finetune.resume(base, examples))
    assert resumed(PLAIN)._.findings == base(PLAIN)._.findings != []


def test_a_few_steps_change_every_learned_pipe_and_keep_the_rest(site, corpus, tmp_path):
    pytest.importorskip("rad_ie.training.export", reason="needs the train extra")
    out = tmp_path / "ours"
    assert adapt(site / "train.txt", "-o", out, "--corpus", corpus, "--steps", 3) == 0
    base, adapted = spacy.load("en_rad_ie"), spacy.load(out / "pipeline")
    for name in ("rad_ner", "rad_classifier", "rad_linker"):
        before, after = ((nlp.path / name / "model").read_bytes() for nlp in (base, adapted))
        assert before != after
    before, after = (nlp(PLAIN, disable=["rad_report"]).tensor for nlp in (base, adapted))
    assert abs(before - after).max() > 0.001
    assert gist(adapted(PLAIN)) == gist(base(PLAIN))
    shorthand = adapted("CT CHEST\nThere is a 7 mm lung NDL in the RIL.")
    assert gist(shorthand) == [("nodule", "present", ["RLL"], [7])]
    assert rule_pipeline().get_pipe("rad_matcher").patterns == []
    assert len(list(out.glob("*.whl"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give labelled reports"),
        (["labels.txt", "--name", "St X"], "--name"),
        (["labels.txt", "--version", "new"], "--version"),
        (["labels.txt", "--steps", "0"], "--steps"),
        (["labels.txt", "-o", "."], "not empty"),
        (["labels.txt"], "--corpus"),
        (["blank.txt"], "no labels"),
        (["absent.txt"], "doesn't exist"),
    ],
)
def test_bad_input_stops_before_training(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labels.txt").write_text(MARKED)
    (tmp_path / "blank.txt").write_text("Normal.\n=== lung\n")
    assert adapt("-o", "ours", *arguments) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("ours/*"))
