"""rad_report: `doc._.findings` and `doc._.report`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from rad_ie.pipes.features import section_of
from rad_ie.pipes.matcher.measures import before
from rad_ie.pipes.report.breast import breast_fields
from rad_ie.pipes.report.cancer import cancer_fields
from rad_ie.pipes.report.findings import FindingBuilder
from rad_ie.pipes.report.modalities import sentence_modalities
from rad_ie.pipes.report.procedure import procedure_fields
from rad_ie.pipes.report.recommendations import find_recommendations
from rad_ie.pipes.scorers import score_findings
from rad_ie.pipes.state import Entity, entities_of, sentences_of, state, words_of
from rad_ie.schema import Report

_FULL_DATE = len("2020-01-31")
_DATE_LEAD = 48


def _date_fields(doc: Doc, dates: list[Entity], modalities: list[list[str]]) -> dict[str, Any]:
    def is_in_exams_heading(date: Entity) -> bool:
        in_heading = date["last"] <= sentences_of(doc)[date["sentence"]]["body"]
        return in_heading and date.get("role") != "compared" and bool(modalities[date["sentence"]])

    own = [e for e in dates if e.get("role") == "exam_date" or is_in_exams_heading(e)]
    fields: dict[str, Any] = {}
    for entity in own:
        if before("other_date", words_of(doc).folded, entity["start"], _DATE_LEAD):
            continue
        value = entity["value"] if len(entity["value"]) == _FULL_DATE else None
        fields.setdefault("exam_date", value)
        for name, modality in (
            ("mammogram_date", "mammography"),
            ("ultrasound_date", "ultrasound"),
        ):
            named = modalities[entity["sentence"]]
            # A date of the modality's own outranks one that a combined title gives to both.
            if named == [modality] or (modality in named and name not in fields):
                fields[name] = value
    return fields


class RadReport:
    def __init__(self, keep_tensor: bool = False) -> None:
        self.keep_tensor = keep_tensor

    def __call__(self, doc: Doc) -> Doc:
        modalities = sentence_modalities(doc)
        findings = list(FindingBuilder(doc, modalities))
        labelled = defaultdict(list)
        for entity in entities_of(doc):
            labelled[entity["label"]].append(entity)
        lung_rads = [
            e
            for e in labelled["LUNG_RADS"]
            if section_of(doc, e)["category"] not in ("history", "comparison", "boilerplate")
        ]
        report = Report(
            modalities=list(dict.fromkeys(modality for own in modalities for modality in own)),
            has_addendum=any(section["is_addendum"] for section in state(doc)["sections"]),
            lung_rads=lung_rads[-1]["value"] if lung_rads else None,
            recommendations=find_recommendations(doc),
            **_date_fields(doc, labelled["DATE"], modalities),
            **breast_fields(doc, labelled, findings),
            **procedure_fields(doc, labelled),
            **cancer_fields(findings, words_of(doc).text),
        )
        state(doc).update(findings=findings, report=vars(report))
        if not self.keep_tensor:
            doc.tensor = np.zeros((0,), np.float32)
        return doc

    def score(self, examples: Iterable[Any], **settings: Any) -> dict[str, Any]:
        return score_findings(examples)


@Language.factory(
    "rad_report",
    default_config={"keep_tensor": False},
    assigns=["doc._.findings", "doc._.report"],
    default_score_weights={"facts_f": 1.0, "facts_p": 0.0, "facts_r": 0.0, "facts_per_type": None},
)
def make_report(nlp: Language, name: str, keep_tensor: bool) -> RadReport:
    return RadReport(keep_tensor)
