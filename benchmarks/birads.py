"""The figures of docs/birads.md: python benchmarks/birads.py dmid|cbis|default|rebuild"""

import sys

import birads_sources as sources
import pandas as pd
from rad_ie.analysis.birads.categories import BIOPSY
from rad_ie.analysis.birads.model import DEFAULT, CategoryModel, predictions
from rad_ie.analysis.birads.training import fit_models, train
from rad_ie.analysis.learning.metrics import binary_metrics, class_metrics

DEFAULT_SOURCES = {"DMID": sources.dmid, "CBIS-DDSM": sources.cbis_ddsm, "corpus": sources.corpus}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(index=False, float_format='{:.3f}'.format)}", flush=True)


def dmid() -> None:
    """Cross-validate on extracted features, with and without the malignancy wording."""
    reports = sources.dmid()
    unseen = ~reports["is_seen"]
    for without in ([], ["malignancy"]):
        training = train(reports, without=without)
        show(f"DMID, {len(reports)} reports, without {without}", training.metrics)
        scores = class_metrics(reports["category"][unseen], training.held_out["predicted"][unseen])
        title = f"{training.model.algorithm}, on the {unseen.sum()} with no labels in the corpus"
        show(title, pd.DataFrame([scores]))


def cbis() -> None:
    """Cross-validate on the descriptors."""
    lesions = sources.cbis_ddsm()
    show(f"CBIS-DDSM, {len(lesions):,} lesions", train(lesions).metrics)


def fit_default(tables: list[pd.DataFrame]) -> CategoryModel:
    """Logistic regression orders an unseen source better than a forest does."""
    return fit_models(pd.concat(tables), ["logistic"], without=[], select=False)[0]


def scores(model: CategoryModel, reports: pd.DataFrame) -> dict[str, float]:
    table = predictions(reports, model.probabilities(reports))
    needs, is_said = reports["category"].isin(BIOPSY), table["predicted"].isin(BIOPSY)
    biopsy = binary_metrics(needs, is_said, table["biopsy_probability"])
    return {
        "rows": len(reports),
        "commonest": reports["category"].value_counts(normalize=True).max(),
        **class_metrics(reports["category"], table["predicted"]),
        **{f"biopsy_{name}": biopsy[name] for name in ("sensitivity", "specificity", "auroc")},
        "flagged": table["flag"].notna().mean(),
    }


def default() -> None:
    """Score the shipped model on BrEaST, and its recipe on each source, trained on the others."""
    tables = {name: read() for name, read in DEFAULT_SOURCES.items()}
    rows = [{"tested_on": "BrEaST"} | scores(CategoryModel.load(), sources.breast_usg())]
    for name, table in tables.items():
        model = fit_default([other for other in tables.values() if other is not table])
        rows.append({"tested_on": name} | scores(model, table))
    show("On a source that the model didn't learn from", pd.DataFrame(rows))


def rebuild() -> None:
    """Train the shipped model again. Do so whenever the pipeline or the features change."""
    tables = {name: read() for name, read in DEFAULT_SOURCES.items()}
    fit_default(list(tables.values())).save(DEFAULT)
    print(f"Wrote {DEFAULT} from", ", ".join(f"{len(t):,} of {n}" for n, t in tables.items()))


if __name__ == "__main__":
    commands = {command.__name__: command for command in (dmid, cbis, default, rebuild)}
    if not sys.argv[1:] or not commands.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        commands[name]()
