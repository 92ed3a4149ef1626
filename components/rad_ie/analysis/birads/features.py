"""The 14 features of Tan et al. A report is a set of facts, each "feature=value"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from rad_ie.analysis.birads import wording
from rad_ie.errors import InputError
from rad_ie.tables.store import Store

FEATURES = (
    *("composition", "birads_density", "findings", "mass", "lesion", "symmetry", "calcification"),
    *("shape", "margin", "density", "morphology", "distribution", "associated", "malignancy"),
)
_MASSES = ("mass", "nodule", "lesion", "opacity")
_TYPE_FEATURES = {
    **dict.fromkeys(_MASSES, "mass=present"),
    **{name: f"lesion={name}" for name in ("cyst", "distortion", "enhancement")},
    "asymmetry": "symmetry=asymmetry",
    "calcification": "calcification=present",
}
# The feature that each field of a finding adds to.
_FIELD_FEATURES = {
    **{name: name for name in ("shape", "margin", "morphology", "distribution", "associated")},
    "orientation": "shape",
    "mass_density": "density",
    "echo": "density",
    "posterior": "associated",
    "change": "lesion",
}
# The descriptors that BI-RADS holds suspicious. Each is rare, so each also counts for its class.
_SUSPICIOUS = {
    "shape": ("irregular", "not_parallel"),
    "margin": ("microlobulated", "indistinct", "angular", "spiculated", "irregular"),
    "morphology": ("amorphous", "coarse_heterogeneous", "fine_pleomorphic", "fine_linear"),
    "distribution": ("linear", "segmental"),
    "associated": ("shadowing", "distortion", "nipple_retraction", "skin_retraction"),
}
_MOST_COUNTED = 3
_OTHER_EXAMS = {"ct", "pet", "xray", "colonoscopy", "pathology"}

Finding = Mapping[Any, Any]


def feature_of(fact: str) -> str:
    return fact.partition("=")[0]


def finding_facts(findings: Sequence[Finding], density: str | None) -> Iterator[str]:
    """The facts that need no text, from a report's breast findings and axillary nodes."""
    if isinstance(density, str):
        yield f"birads_density={density}"
    in_breast = [finding for finding in findings if finding["type"] in _TYPE_FEATURES]
    if len(in_breast) < len(findings):
        yield "associated=axillary_nodes"
    yield from (f"findings={n}+" for n in range(1, min(len(in_breast), _MOST_COUNTED) + 1))
    for finding in in_breast:
        yield _TYPE_FEATURES[finding["type"]]
        if finding["type"] in _MASSES and finding.get("multiple"):
            yield "mass=multiple"
        for field, feature in _FIELD_FEATURES.items():
            given = finding.get(field)
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, str):
                    yield f"{feature}={value}"
                if value in _SUSPICIOUS.get(feature, ()):
                    yield f"{feature}=suspicious"


def _facts(
    text: str, density: str | None, findings: list[Finding], categories: list[wording.Offsets]
) -> list[str]:
    mentions = {
        (start, end): finding["type"]
        for finding in findings
        if finding["type"] in _TYPE_FEATURES
        for start, end in finding["mentions"]
    }
    return sorted(
        {
            *finding_facts(findings, density),
            *(f"composition={value}" for value in wording.composition(text)),
            *(f"malignancy={value}" for value in wording.malignancy(text, mentions, categories)),
        }
    )


def _by_report(report_ids: pd.Series, values: Iterable[Any]) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for report_id, value in zip(report_ids, values, strict=True):
        grouped[report_id].append(value)
    return grouped


def _breast_reports(store: Store, with_findings: pd.Series) -> pd.DataFrame:
    reports = store.read(
        "reports", ["report_id", "patient_id", "birads", "density", "modalities", "text"]
    )
    is_breast_imaging = (
        reports["birads"].notna()
        | reports["density"].notna()
        | reports["modalities"].map({"mammography"}.issubset)
        | reports["report_id"].isin(with_findings)
        & reports["modalities"].map(_OTHER_EXAMS.isdisjoint)
    )
    if not is_breast_imaging.any():
        raise InputError(f"{store.path} has no breast imaging reports.")
    return reports[is_breast_imaging].sort_values("report_id", ignore_index=True)


def read_features(store: Store) -> pd.DataFrame:
    """For each breast imaging report: `report_id`, `patient_id`, `stated` and `features`."""
    keys = ("report_id", "type", "organ", "station", "assertion", "multiple", "mentions")
    findings = store.read("findings", [*keys, *_FIELD_FEATURES])
    in_breast = (findings["organ"] == "breast") & findings["type"].isin(_TYPE_FEATURES)
    reports = _breast_reports(store, findings.loc[in_breast, "report_id"])
    is_node = (findings["type"] == "lymph_node") & (findings["station"] == "axillary")
    seen = findings[(in_breast | is_node) & findings["assertion"].isin(["present", "uncertain"])]
    findings_of = _by_report(seen["report_id"], seen.to_dict("records"))
    stated = store.read("entities", ["report_id", "label", "start", "end"])
    stated = stated[stated["label"] == "BIRADS"]
    stated_in = _by_report(stated["report_id"], zip(stated["start"], stated["end"], strict=True))
    facts = [
        _facts(text, density, findings_of[report_id], stated_in[report_id])
        for report_id, text, density in reports[["report_id", "text", "density"]].to_numpy()
    ]
    return reports[["report_id", "patient_id"]].assign(
        stated=reports["birads"], features=pd.Series(facts)
    )
