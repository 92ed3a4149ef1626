import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from rad_ie.analysis.cases import evaluation, svm
from rad_ie.analysis.cases.admissions import read_admissions
from rad_ie.analysis.cases.features import build_features, hashed, words_of
from rad_ie.analysis.cases.labels import read_labels
from rad_ie.analysis.cases.model import CaseFinder, rank_untrained
from rad_ie.cli import main
from rad_ie.errors import InputError
from rad_ie.tables.store import Store

EXAMPLES = Path(__file__).parents[2] / "examples"
CODES = str(EXAMPLES / "admission_codes.csv")
FINDING = ["report_id", "type", "organ", "assertion", "confidence", "sentence"]


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    out = tmp_path_factory.mktemp("admissions")
    keep = ["--keep", "admission_id", "--keep", "unit", "--keep", "age"]
    assert main(["extract", str(EXAMPLES / "admissions.csv"), "-o", str(out), *keep]) == 0
    return out


@pytest.fixture
def out(extracted, tmp_path):
    return str(shutil.copytree(extracted, tmp_path / "out"))


@pytest.fixture
def store_of(tmp_path):
    """Tables made by hand, which don't depend on the pipeline."""

    def store_of(texts, findings=(), **columns):
        ids = [f"r{n:03}" for n in range(len(texts))]
        blank = dict.fromkeys(("date", "exam_date", "lung_cancer"))
        store = Store.create(tmp_path / "made")
        given = {"report_id": ids, "patient_id": ids, "text": texts} | blank | columns
        store.write("reports", pd.DataFrame(given))
        store.write("findings", pd.DataFrame(findings, columns=FINDING))
        return store

    return store_of


@pytest.fixture
def labels_of(store_of, tmp_path):
    def labels_of(content, **options):
        (tmp_path / "labels.csv").write_text(content)
        admissions = read_admissions(
            store_of(["x"] * 4, patient_id=None, CSN=["01", "02", "02", "03"])
        )
        labels = read_labels(tmp_path / "labels.csv", admissions, **options)
        return dict(zip(admissions.table["admission_id"][labels.index], labels, strict=True))

    return labels_of


def noise(count):
    words = [f"word{n:03}x" for n in range(400)]
    return [" ".join(row) for row in np.random.default_rng(0).choice(words, (count, 30))]


def test_train_then_rank_with_evidence(out, tmp_path):
    model = str(tmp_path / "lung.model")
    learn = ["--labels", CODES, "--metadata", "unit", "--metadata", "age"]
    assert main(["cases", "train", out, *learn, "--model", model]) == 0
    assert main(["cases", "predict", out, "--model", model]) == 0
    ranked = Store(out).read("cases")
    codes = pd.read_csv(CODES)
    cases = set(codes.loc[codes["codes"].str.contains("C34"), "admission_id"])
    assert ranked["rank"].tolist() == list(range(1, 41))
    assert set(ranked["admission_id"][: len(cases)]) == cases
    texts = Store(out).read("reports").set_index("report_id")["text"]
    for row in ranked[: len(cases)].itertuples():
        assert row.predicted and row.sentence in texts[row.report_id]
    with ZipFile(model) as archive:
        assert not any(b"spiculated" in archive.read(name) for name in archive.namelist())


def test_untrained_finds_a_stated_cancer_and_no_denied_one(out):
    assert main(["cases", "predict", out]) == 0
    ranked = Store(out).read("cases").set_index("admission_id")
    assert ranked.loc["A011", "predicted"]
    assert "Primary lung cancer" in ranked.loc["A011", "sentence"]
    assert not ranked.loc[["A002", "A007", "A023"], "predicted"].any()


def test_evaluate_sets_the_svm_beside_its_baselines(out):
    flags = ["--labels", CODES, "--metadata", "unit", "--prevalence", "0.008", "--folds", "3"]
    assert main(["cases", "evaluate", out, *flags]) == 0
    metrics = Store(out).read("cases_metrics").set_index("method")
    assert list(metrics.index) == ["svm", "svm_text_only", "terms", "untrained"]
    assert metrics.loc["terms", ["tp", "fp", "fn", "tn"]].tolist() == [8, 3, 6, 23]
    assert metrics.loc["terms", "f1_at_prevalence"] == pytest.approx(0.072, abs=0.001)
    assert metrics.loc["svm", "auroc"] > 0.85
    held_out = Store(out).read("cases_held_out")
    assert len(held_out) == 40
    assert held_out.groupby("patient_id")["split"].nunique().max() == 1


def test_another_code_has_its_own_terms_and_no_lung_cancer_baseline(out):
    pneumonia = ["--code", "J12,J13", "--code", "j15", "--code", "J18", "--term", "Pneumonia"]
    assert main(["cases", "evaluate", out, "--labels", CODES, "--folds", "3", *pneumonia]) == 0
    metrics = Store(out).read("cases_metrics").set_index("method")
    assert list(metrics.index) == ["svm", "terms"]
    assert metrics.loc["terms", ["tp", "fp", "fn"]].tolist() == [7, 1, 0]


def test_the_past_has_no_later_admission_and_no_tested_patient(store_of, monkeypatch):
    dates = ["2021-05-01"] * 12 + ["2022-05-01"] * 4 + ["2023-05-01"] * 3 + [None]
    patients = [f"p{n:02}" for n in [*range(18), 0, 19]]
    store = store_of(["a mass", "all clear"] * 10, date=dates, patient_id=patients)
    trained_on, fit = [], evaluation.fit

    def spy(counts, labels, patients, select):
        trained_on.append(patients.tolist())
        return fit(counts, labels, patients, select)

    monkeypatch.setattr(evaluation, "fit", spy)
    labels = pd.Series([True, False] * 10)
    metrics, held_out = evaluation.evaluate(read_admissions(store), labels, period="year")
    assert trained_on == [list(range(12)), list(range(1, 16))]
    assert held_out["split"].value_counts().to_dict() == {"2022": 4, "2023": 3}
    svm = metrics[metrics["method"] == "svm"]
    assert (svm["tested_on"].tolist(), set(svm["f1"])) == (["all", "2022", "2023"], {1})
    with pytest.raises(InputError, match="Too few dated labels"):
        evaluation.evaluate(read_admissions(store), labels[:12], period="year")


def test_neither_codes_nor_selection_leak_the_labels(store_of):
    labels = pd.Series([True, False] * 100)
    codes = labels.map({True: " ICD-10: C34.11 (162.9)", False: ""})
    admissions = read_admissions(store_of(noise(200) + codes))
    metrics, _ = evaluation.evaluate(admissions, labels, folds=4, select=20)
    assert 0.35 < metrics.loc[0, "auroc"] < 0.65


@pytest.mark.parametrize(
    "code",
    ["C34", "c34.11", "C3411", "(C34.1)", "ICD-10-CM C34.90", "ICD9 162.9", "C 34.1", "2C25.0"]
    + ["S72.001A", "ICD-O-3 8140/3", "ICD10:C34.1", "C34,1", "C7A.090"],
)
def test_codes_are_no_words(code):
    assert words_of(f"Stage pT2 {code} tumour") == ["stage", "pt2", "tumour"]


def test_rare_cases_are_found_with_their_sentence(store_of):
    labels = pd.Series(np.arange(1000) % 125 == 0)
    telling = labels.map({True: ". A pancoast tumour invades the rib.", False: ". Lungs clear."})
    admissions = read_admissions(store_of(noise(1000) + telling))
    ranked = CaseFinder.train(admissions, labels[:750]).rank(admissions)
    found = ranked[ranked["predicted"]]
    assert sorted(found["admission_id"]) == [f"r{n:03}" for n in range(0, 1000, 125)]
    assert set(found["sentence"]) == {"A pancoast tumour invades the rib."}


def test_assertions_and_metadata_are_features(store_of):
    findings = [["r000", "cancer", "lung", "absent", 1.0, "No cancer."]]
    store = store_of(["a", "b"], findings, patient_id="p", admission_id="1", Age=["67", "67"])
    counts = build_features(read_admissions(store, metadata=["age"])).counts
    assert (counts["concepts"] != hashed([["cancer absent", "lung cancer absent"]])).nnz == 0
    assert (counts["metadata"] != hashed([["age=67", "age=6x"]])).nnz == 0


def test_untrained_ranks_by_the_strongest_report(store_of):
    findings = [
        ["r000", "cancer", "lung", "historical", 1.0, "old"],
        ["r001", "cancer", "lung", "uncertain", 0.9, "maybe"],
        ["r002", "cancer", "lung", "historical", 0.9, "known"],
        ["r002", "cancer", "lung", "present", 0.5, "there"],
    ]
    store = store_of(
        list("abcd"),
        findings,
        patient_id=None,
        admission_id=["A", "B", "A", None],
        lung_cancer=["history", "suspected", "current", None],
    )
    ranked = rank_untrained(read_admissions(store)).fillna({"sentence": ""})
    assert ranked[["admission_id", "score", "predicted", "sentence"]].to_numpy().tolist() == [
        ["A", 3.25, True, "there"],
        ["B", 2.45, False, "maybe"],
        ["report:r003", 0, False, ""],
    ]


def test_an_admission_has_one_patient(store_of):
    with pytest.raises(InputError, match="more than one patient"):
        read_admissions(store_of(["a", "b"], admission_id=["1", "1"]))


@pytest.mark.parametrize(
    "content",
    [
        "csn,label\n01,Yes\n02,no\n03,0\n",
        "Encounter ID;ICD-10 Code\n01;J44.9\n01;c34.11\n02;J18.9\n03;\n",
        'csn,codes\n01,"J449, C3411"\n02,Z85.118 History of lung cancer\n03,NULL\n',
        "csn,codes\n01,J44.9/C34.1 Upper lobe\n02,2C34\n03,I10\n",
    ],
)
def test_labels_as_users_save_them(labels_of, content):
    assert labels_of(content) == {"01": True, "02": False, "03": False}


def test_unlisted_and_unknown_admissions(labels_of):
    assert labels_of("csn,code\n02,C34\n") == {"02": True}
    found = labels_of("csn,code\n02,C34\n99,C34\n", unlisted_negative=True, ignore_unknown=True)
    assert found == {"01": False, "02": True, "03": False}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("csn,label\n1,yes\n02,no\n", "row 2: no extracted report has this CSN"),
        ("csn,label\n01,yes\n02,\n03,no\n", "row 3: the label must be one of"),
        ("csn,label\n01,yes\n01,no\n", "rows 2, 3: one thing is given different labels"),
        ("csn,code\n01,C34\n02,pneumonia\n", "row 3: the label has no diagnosis code"),
        ("csn,code\n01,162.9\n02,486\n", "no code starts with C34"),
        ("csn,code,code 2\n01,C34,\n02,J18,C34\n", "further column"),
        ("csn,outcome\n01,yes\n", "--label-column"),
        ("csn,label\n", "no labels"),
    ],
)
def test_bad_labels(labels_of, content, message):
    with pytest.raises(InputError, match=message):
        labels_of(content)


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        ("A001,1\nA003,1\n", [], "only one class, positive"),
        ("A001,1\nA002,0\n", [], "too few labels"),
        ("A001,1\nA002,0\n", ["--metadata", "sex"], '--keep "sex"'),
        ("A001,1\nA002,0\n", ["--code", "C33-C34"], "no range"),
    ],
)
def test_bad_training_leaves_no_model(out, tmp_path, capsys, labels, flags, message):
    (tmp_path / "labels.csv").write_text(f"admission_id,label\n{labels}")
    files = ["--labels", str(tmp_path / "labels.csv"), "--model", str(tmp_path / "m")]
    assert main(["cases", "train", out, *files, *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "m").exists()


def test_the_cutoff_moves_only_for_a_clear_gain():
    labels = np.arange(100) < 50
    scores = np.where(labels, 1.0, -1.0)
    scores[0], scores[-1] = -0.1, 0.1
    assert svm.cutoff(labels, scores) == 0
    assert svm.cutoff(labels, scores - 2) < -2
