"""Lung against other cancers in TCGA pathology reports: python benchmarks/cases.py [FLAG...]

Further flags, such as --select 100, go to `rad-ie cases evaluate`.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from rad_ie.cli import main
from rad_ie.tables.store import Store
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

TCGA = str(Path(__file__).parents[1] / "assets" / "labelled" / "tcga.jsonl")


def show_plain_svm(out: str) -> None:
    """Score scikit-learn's TF-IDF and SVM on the folds that ours had."""
    folds = Store(out).read("cases_held_out").set_index("admission_id")["split"]
    reports = pd.read_json(TCGA, lines=True).set_index("id").loc[folds.index]
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(class_weight="balanced"))
    said = cross_val_predict(
        svm, reports["text"], reports["lung"], groups=folds, cv=LeaveOneGroupOut()
    )
    scores = precision_recall_fscore_support(reports["lung"], said, average="binary")
    print("Plain TF-IDF SVM: precision {:.3f}, sensitivity {:.3f}, F1 {:.3f}".format(*scores))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        labels = ["--labels", TCGA, "--label-column", "lung", "--prevalence", "0.008"]
        extract = ["extract", TCGA, "-o", out, "--patient-column", "id", "-q"]
        evaluate = ["cases", "evaluate", out, *labels, *sys.argv[1:]]
        if status := main(extract) or main(evaluate):
            sys.exit(status)
        show_plain_svm(out)
