import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rad_ie.analysis.birads import training, wording
from rad_ie.analysis.birads.features import FEATURES, feature_of, finding_facts, read_features
from rad_ie.analysis.birads.model import CategoryModel, predictions
from rad_ie.cli import main
from rad_ie.tables.store import Store

MAMMOGRAMS = Path(__file__).parents[2] / "examples" / "mammograms.csv"
MASS = "There is an irregular mass with spiculated margins in the left breast"
QUICK = ["--no-selection", "--folds", "3"]


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    out = tmp_path_factory.mktemp("mammograms")
    assert main(["extract", str(MAMMOGRAMS), "-o", str(out)]) == 0
    return out


@pytest.fixture
def out(extracted, tmp_path):
    return str(shutil.copytree(extracted, tmp_path / "out"))


def features_of(texts, folder):
    pd.DataFrame({"id": range(len(texts)), "text": texts}).to_csv(folder / "in.csv")
    assert main(["extract", str(folder / "in.csv"), "-o", str(folder / "made")]) == 0
    return read_features(Store(folder / "made")).set_index("report_id")


def test_the_stated_category_is_in_no_feature(tmp_path):
    endings = [
        ".",
        ". BI-RADS 2: benign.",
        " (BI-RADS 4C, high suspicion for malignancy).",
        ", probably benign (BI-RADS 3).",
        " - Suspicious abnormality - ACR BI-RADS 4.",
        ".\nASSESSMENT: Highly suggestive of malignancy.",
        ".\nIMPRESSION: BI-RADS 5, highly suggestive of malignancy.",
    ]
    texts = [f"MAMMOGRAM\nThe breasts are extremely dense. {MASS}{end}" for end in endings]
    found = features_of([*texts, "CT CHEST\nThere is a 4 mm nodule in the lingula."], tmp_path)
    assert found["stated"].fillna("").tolist() == ["", "2", "4C", "3", "4", "5", "5"]
    expected = "birads_density=D composition=dense findings=1+ margin=spiculated mass=present"
    expected = sorted(
        [*expected.split(), "margin=suspicious", "shape=irregular", "shape=suspicious"]
    )
    assert found["features"].tolist() == [expected] * len(endings)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A mass, most likely benign.", {"probably_benign", "at worst probably_benign"}),
        (
            "The mass is highly suspicious for malignancy.",
            {"very_suspicious", "at worst very_suspicious"},
        ),
        ("A benign mass with no suspicious features.", {"benign", "at worst benign"}),
        ("A mass, not palpable but suspicious.", {"suspicious", "at worst suspicious"}),
        ("A suspicious mass. A benign mass.", {"benign", "suspicious", "at worst suspicious"}),
        ("Benign calcifications. The nodes are suspicious.", {"benign calcification"}),
    ],
)
def test_malignancy_wording(text, expected):
    mentions = {m.span(): m[0] for m in re.finditer("mass|calcification", text)}
    assert wording.malignancy(text, mentions, []) == expected


def test_the_fields_give_twelve_of_the_features():
    mass = {"type": "nodule", "shape": ["oval"], "margin": ["obscured"], "mass_density": "high"}
    specks = {"type": "calcification", "morphology": ["amorphous"], "distribution": "grouped"}
    others = [{"type": kind} for kind in ("asymmetry", "distortion", "lymph_node")]
    facts = set(finding_facts([mass, specks, *others], "B"))
    assert set(map(feature_of, facts)) == set(FEATURES) - {"composition", "malignancy"}
    assert {"findings=3+", "density=high", "associated=axillary_nodes"} < facts
    assert {fact for fact in facts if fact.endswith("suspicious")} == {"morphology=suspicious"}
    assert len(FEATURES) == 14


def test_only_crossing_the_biopsy_line_is_flagged():
    stated = pd.Series(["2", "4A", "1", "4C", "0", "6", None], dtype="str")
    reports = pd.DataFrame({"report_id": "r", "patient_id": "p", "stated": stated, "features": ""})
    table = predictions(reports, np.eye(5)[[3, 2, 2, 4, 4, 0, 4]])
    assert table["flag"].dropna().to_dict() == {0: "predicted_higher", 1: "predicted_lower"}
    assert table["biopsy_probability"].tolist() == [1, 0, 0, 1, 1, 0, 1]


def test_the_default_model_flags_a_spiculated_mass_called_benign(out):
    assert main(["birads", "predict", out]) == 0
    table = Store(out).read("birads")
    spiculated = table[table["features"].map({"margin=spiculated"}.issubset)]
    assert spiculated["predicted"].isin(["4", "5"]).all()
    assert spiculated.dropna(subset="flag")["stated"].tolist() == ["2"]
    assert set(table.loc[table["stated"] == "1", "predicted"]) == {"1"}


def test_train_compares_five_and_predict_uses_the_best(out, tmp_path):
    model = tmp_path / "site.model"
    flags = ["--model", str(model), "--without", "malignancy", *QUICK]
    assert main(["birads", "train", out, *flags]) == 0
    metrics = Store(out).read("birads_metrics").set_index("algorithm")
    assert list(metrics.index) == ["forest", "tree", "logistic", "boosting", "perceptron"]
    saved = CategoryModel.load(model)
    assert saved.algorithm == metrics["macro_f1"].idxmax()
    assert "malignancy" not in map(feature_of, saved.facts)
    held_out = Store(out).read("birads_held_out")
    accuracy = (held_out["stated"].str[0] == held_out["predicted"]).mean()
    assert len(held_out) == 31
    assert accuracy == pytest.approx(metrics.loc[saved.algorithm, "accuracy"], abs=1e-4)
    assert main(["birads", "predict", out, "--model", str(model)]) == 0
    table = Store(out).read("birads")
    assert (table["stated"].str[0] == table["predicted"]).mean() > 0.75


def test_selection_sees_only_training_patients(monkeypatch):
    random = np.random.default_rng(0)
    margins = {"3": "margin=circumscribed", "5": "margin=spiculated"}
    categories = ["3", "3", "5", "5"] * 12
    noise = ("shape", "associated")
    reports = pd.DataFrame(
        {"report_id": "r", "patient_id": np.arange(48) // 2, "stated": categories}
        | {"category": categories}
        | {
            "features": [
                [margins[c], *(f"{n}={random.integers(12)}" for n in noise)] for c in categories
            ]
        }
    )
    sizes, select = [], training.select_columns

    def spy(values, categories, patients, features):
        sizes.append((len(values), len(set(patients))))
        return select(values, categories, patients, features)

    monkeypatch.setattr(training, "select_columns", spy)
    model, metrics, _ = training.train(reports, algorithms=["logistic"], folds=2)
    assert sizes == [(24, 12), (24, 12), (48, 24)]
    assert set(margins.values()) <= set(model.facts)
    assert metrics.loc[0, "accuracy"] == 1


def test_elimination_keeps_only_what_helps():
    random = np.random.default_rng(0)
    values = random.integers(2, size=(90, 42)).astype(float)
    features = np.array(["shape", "margin", *["density"] * 20, *["associated"] * 20])
    categories = values[:, 0] + 2 * values[:, 1]
    kept = training.select_columns(values, categories, np.arange(90), features)
    assert set(features[kept]) == {"shape", "margin"}


def labels_file(folder, rows):
    (folder / "labels.csv").write_text("Accession,BI-RADS\n" + "\n".join(rows))
    return ["--labels", str(folder / "labels.csv"), "--model", str(folder / "m")]


def test_labels_replace_the_stated_categories(out, tmp_path, caplog):
    rows = [f"M{n:03},{['2', '4b', 'BI-RADS 2', '4 A', '0'][n % 5]}" for n in range(1, 21)]
    flags = [*labels_file(tmp_path, [*rows, "M021,5"]), "--algorithm", "boosting", *QUICK]
    assert main(["birads", "train", out, *flags]) == 0
    held_out = Store(out).read("birads_held_out")
    assert held_out["stated"].value_counts().to_dict() == {"2": 8, "4": 8, "5": 1}
    assert "have category 5, which is too few" in caplog.text
    assert CategoryModel.load(tmp_path / "m").predictor.classes.tolist() == ["2", "4", "5"]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (["M001,2", "M002,2"], [], "only one class, category 2"),
        (["M001,2", "M002,4"], [], "too few labels"),
        (["M001,0", "M002,6"], [], "no labels"),
        (["M001,2", "M999,4"], [], "row 3: no extracted report"),
        (["M001,2", "M002,7"], [], "row 3: the category must be one of"),
        (["M001,2", "M001,4"], [], "different labels"),
        (["M001,2"], ["--without", "size"], "--without takes one of composition"),
    ],
)
def test_bad_labels(out, tmp_path, capsys, rows, flags, message):
    assert main(["birads", "train", out, *labels_file(tmp_path, rows), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "m").exists()
