"""What a report says of lung cancer, spread and recurrence, from its findings."""

from typing import Any

from rad_ie.vocabulary import SPREAD_SITES

_LUNG_CANCER = {"present": "current", "uncertain": "suspected", "historical": "history"}
_RECURRENCE = {
    "present": "present",
    "historical": "present",
    "uncertain": "suspected",
    "absent": "absent",
}


def cancer_fields(findings: list[dict[str, Any]]) -> dict[str, Any]:
    def sites(*assertions: str) -> list[str]:
        spread = (f for f in findings if f["type"] == "metastasis" and f["assertion"] in assertions)
        organs = (finding["organ"] for finding in spread if finding["organ"])
        return list(dict.fromkeys(o if o in SPREAD_SITES else "other" for o in organs))

    def status(names: dict[str, str], stated: set[str]) -> str | None:
        return next((name for assertion, name in names.items() if assertion in stated), None)

    lung = {f["assertion"] for f in findings if (f["type"], f["organ"]) == ("cancer", "lung")}
    recurrence = {f["assertion"] for f in findings if f["type"] == "recurrence"}
    certain = sites("present", "historical")
    return {
        "lung_cancer": status(_LUNG_CANCER, lung),
        "metastatic_sites": certain,
        "suspected_sites": [site for site in sites("uncertain") if site not in certain],
        "recurrence": status(_RECURRENCE, recurrence),
    }
