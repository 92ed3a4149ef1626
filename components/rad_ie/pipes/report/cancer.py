"""What a report says of lung cancer, spread and recurrence, from its findings."""

from typing import Any

from rad_ie import lexicon
from rad_ie.vocabulary import CANCER_TYPES, SPREAD_SITES
from rad_ie.words import split_words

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


def _could_be_the_neoplasm(finding: dict[str, Any]) -> bool:
    """Spread to another organ doesn't say what a lung lesion is."""
    is_elsewhere = finding["type"] == "metastasis" and finding["organ"] not in ("lung", None)
    return finding["type"] in CANCER_TYPES and finding["assertion"] != "absent" and not is_elsewhere


def _has_gone(finding: dict[str, Any]) -> bool:
    return finding["assertion"] == "absent" and (
        finding["change"] == "resolved"
        or not lexicon.word_set("vanishing").isdisjoint(split_words(finding["cue"] or ""))
    )


def _may_be_malignant(finding: dict[str, Any], text: str) -> bool:
    if "neoplasm" not in finding["causes"]:
        return False
    said = " ".join(text[start:end] for start, end in finding["evidence"]["causes"])
    return lexicon.word_set("no_lung_cancer").isdisjoint(split_words(said))


def _lung_cancer(findings: Findings, text: str) -> str | None:
    in_lung = [finding for finding in findings if finding["organ"] == "lung"]

    def assertions(kind: str) -> set[str]:
        return {f["assertion"] for f in in_lung if f["type"] == kind}

    stated, relapse = assertions("cancer"), assertions("recurrence")
    if "historical" in stated:
        # It is still there if it has come back, or its mass is seen and not in doubt.
        seen = relapse or assertions("mass")
        stated |= seen & {"present"}
    elif not any(map(_could_be_the_neoplasm, findings)):
        # "Of neoplastic nature" names no cancer. Of ground glass, it may mean a precursor.
        solid = (f for f in in_lung if f["solidity"] != "ground_glass")
        stated |= {"uncertain" for f in solid if _may_be_malignant(f, text)}
    return _status(_LUNG_CANCER, stated)


def cancer_fields(findings: Findings, text: str) -> dict[str, Any]:
    # The patient has had a metastasis that has gone.
    spread = [
        (f["organ"], "historical" if _has_gone(f) else f["assertion"])
        for f in findings
        if f["type"] == "metastasis"
    ]

    def sites(*assertions: str) -> list[str]:
        organs = (organ for organ, assertion in spread if organ and assertion in assertions)
        return list(dict.fromkeys(o if o in SPREAD_SITES else "other" for o in organs))

    recurrence = {f["assertion"] for f in findings if f["type"] == "recurrence"}
    certain = sites("present", "historical")
    return {
        "lung_cancer": _lung_cancer(findings, text),
        "metastatic_sites": certain,
        "suspected_sites": [site for site in sites("uncertain") if site not in certain],
        "recurrence": _status(_RECURRENCE, recurrence),
    }
