"""What a report says of lung cancer, spread and recurrence, from its findings."""

from typing import Any

from rad_ie.vocabulary import CANCER_TYPES, SPREAD_SITES

Findings = list[dict[str, Any]]

_LUNG_CANCER = {"present": "current", "uncertain": "suspected", "historical": "history"}
_RECURRENCE = {
    "present": "present",
    "historical": "present",
    "uncertain": "suspected",
    "absent": "absent",
}


def _status(names: dict[str, str], stated: set[str]) -> str | None:
    return next((name for assertion, name in names.items() if assertion in stated), None)


def _lung_cancer(findings: Findings) -> str | None:
    in_lung = [finding for finding in findings if finding["organ"] == "lung"]

    def assertions(kind: str) -> set[str]:
        return {f["assertion"] for f in in_lung if f["type"] == kind}

    stated, relapse = assertions("cancer"), assertions("recurrence")
    if "historical" in stated:
        # It is still there if it has come back, or its mass is seen and not in doubt.
        seen = relapse or assertions("mass")
        stated |= seen & {"present"}
    elif not any(f["type"] in CANCER_TYPES and f["assertion"] != "absent" for f in findings):
        # "Of neoplastic nature" names no cancer. Of ground glass, it may mean a precursor.
        solid = (f for f in in_lung if f["solidity"] != "ground_glass")
        stated |= {"uncertain" for f in solid if "neoplasm" in f["causes"]}
    return _status(_LUNG_CANCER, stated)


def cancer_fields(findings: Findings) -> dict[str, Any]:
    def sites(*assertions: str) -> list[str]:
        spread = (f for f in findings if f["type"] == "metastasis" and f["assertion"] in assertions)
        organs = (finding["organ"] for finding in spread if finding["organ"])
        return list(dict.fromkeys(o if o in SPREAD_SITES else "other" for o in organs))

    recurrence = {f["assertion"] for f in findings if f["type"] == "recurrence"}
    certain = sites("present", "historical")
    return {
        "lung_cancer": _lung_cancer(findings),
        "metastatic_sites": certain,
        "suspected_sites": [site for site in sites("uncertain") if site not in certain],
        "recurrence": _status(_RECURRENCE, recurrence),
    }
