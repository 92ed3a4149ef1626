"""Turn the linker's groups into findings."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from spacy.tokens import Doc

from rad_ie import places
from rad_ie.pipes.features import section_of
from rad_ie.pipes.report.organs import CancerOrgans, Unit, place_organ
from rad_ie.pipes.state import (
    assertion_of,
    entities_of,
    sentences_of,
    span_of,
    state,
    words_of,
)
from rad_ie.pipes.values import describe, field_of, is_plural
from rad_ie.schema import Finding
from rad_ie.vocabulary import CANCER_TYPES

_ASSERTIONS = ("present", "uncertain", "absent", "historical", "hypothetical", "family")
# Spread or a relapse that the history states is a fact, and a later hedge doesn't undo it.
_SPREAD_ASSERTIONS = ("present", "historical", "uncertain", "absent", "hypothetical", "family")
# A treated cancer that is no longer seen is still the patient's history.
_CANCER_ASSERTIONS = ("present", "uncertain", "historical", "absent", "hypothetical", "family")
_RANKINGS = {
    "cancer": _CANCER_ASSERTIONS,
    **dict.fromkeys(("metastasis", "recurrence"), _SPREAD_ASSERTIONS),
}
_VAGUE_TYPES = ("lesion", "opacity")
# What a summary of several findings says of each, where the finding itself is silent.
_FROM_SUMMARY = (
    "causes",
    "change",
    "intervention",
    "solidity",
    "shape",
    "margin",
    "echo",
    "distribution",
    "compared_with",
)
_NOT_OF_DENIALS = ("count", "multiple", "causes", "intervention")


def _size_class(sizes: list[float], bound: str | None) -> str | None:
    size = max(sizes) + {"under": -0.01, "over": 0.01}.get(bound or "", 0)
    if (bound == "under" and size >= 6) or (bound == "over" and size <= 20):
        return None
    return "<6" if size < 6 else "6-20" if size <= 20 else ">20"


class FindingBuilder:
    def __init__(self, doc: Doc, modalities: list[list[str]]) -> None:
        self.doc, self.modalities = doc, modalities
        self.words, self.entities = words_of(doc), entities_of(doc)
        self._cancer_organs = CancerOrgans(doc)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for group in state(self.doc).get("groups", ()):
            for organ, own in self._by_organ(group["own"]).items():
                mentions = [self.entities[unit["mention"]] for unit in own]
                if not all("is_boilerplate" in mention for mention in mentions):
                    yield self._finding(organ, own, group["shared"], group["score"])

    def _by_organ(self, units: list[Unit]) -> dict[str | None, list[Unit]]:
        """A cancer or its spread is one finding for each organ; anything else has one organ."""
        mentions = [self.entities[unit["mention"]] for unit in units]
        if mentions[0]["value"] not in CANCER_TYPES:
            votes: dict[str | None, float] = defaultdict(float)
            for mention in mentions:
                votes[mention.get("organ")] += mention.get("score", 1.0) * bool(
                    mention.get("organ")
                )
            return {max(votes, key=votes.__getitem__): units}
        by_organ: dict[str | None, list[Unit]] = defaultdict(list)
        for unit in units:
            organs = self._cancer_organs.of(unit)
            for organ in organs:
                kept = [
                    i
                    for i in unit["attributes"]
                    if len(organs) == 1 or place_organ(self.entities[i]) in (organ, None)
                ]
                by_organ[organ].append({**unit, "attributes": kept})
        if len(by_organ) > 1 and (unplaced := by_organ.pop(None, None)):
            return {
                organ: own + [{**unit, "is_unplaced": True} for unit in unplaced]
                for organ, own in by_organ.items()
            }
        return by_organ

    def _describe(self, units: list[Unit], organ: str | None) -> dict[str, Any]:
        mentions = [self.entities[unit["mention"]] for unit in units]
        attributes = [self.entities[i] for i in sorted({i for u in units for i in u["attributes"]})]
        side = next((unit["side"] for unit in units if unit["side"]), None)
        return describe(self.words, mentions, attributes, organ, side)

    def _fields(self, organ: str | None, own: list[Unit], shared: list[Unit]) -> dict[str, Any]:
        fields = self._describe(own, organ)
        if shared:
            summary = self._describe(shared, organ)
            names = [*_FROM_SUMMARY, *["side"] * (summary.get("side") != "bilateral")]
            names += ["sites"] * (len(summary.get("sites", ())) == 1)
            fields = {name: summary[name] for name in names if name in summary} | fields
        if any(is_plural(self.words, self.entities[u["mention"]]) for u in own if not u["is_part"]):
            fields["multiple"] = True
        if organ == "breast" and "clock" in fields and "sites" not in fields:
            fields["sites"] = places.site_of_clock(fields["clock"], fields.get("side"))
        if organ == "lung" and "size_mm" in fields:
            fields["size_class"] = _size_class(fields["size_mm"], fields.get("size_bound"))
        return fields

    def _finding(
        self, organ: str | None, own: list[Unit], shared: list[Unit], score: float
    ) -> dict[str, Any]:
        fields = self._fields(organ, own, shared)
        mentions = [self.entities[i] for i in sorted({unit["mention"] for unit in own + shared})]
        placed = [unit["mention"] for unit in own if not unit.get("is_unplaced")]
        kinds = [mention["value"] for mention in mentions]
        kind = next((kind for kind in kinds if kind not in _VAGUE_TYPES), kinds[0])
        ranking = _RANKINGS.get(kind, _ASSERTIONS)
        assertions = {
            index: assertion_of(span_of(self.doc, self.entities[index])) for index in placed
        }
        deciding = min(placed, key=lambda index: ranking.index(assertions[index]))
        assertion = "absent" if fields.get("change") == "resolved" else assertions[deciding]
        if assertion == "absent":
            dropped = (*_NOT_OF_DENIALS, *["change"] * (fields.get("change") != "resolved"))
            fields = {name: value for name, value in fields.items() if name not in dropped}

        evidence: dict[str, list[list[int]]] = defaultdict(list)
        for index in sorted({index for unit in own + shared for index in unit["attributes"]}):
            attribute = self.entities[index]
            name = field_of(attribute)
            for field in ("side", "sites", "station") if name == "location" else (name,):
                if field in fields:
                    evidence[field].append([attribute["start"], attribute["end"]])
        lead = self.entities[deciding]
        if cue := lead.get("cue"):
            evidence["assertion"].append(list(cue))
        sentence = sentences_of(self.doc)[lead["sentence"]]
        sureness = fmean(self.entities[u["mention"]].get("score", 1.0) * u["score"] for u in own)
        modalities = list(
            dict.fromkeys(m for e in mentions for m in self.modalities[e["sentence"]])
        )
        if organ != "breast" or (
            modalities and "ultrasound" not in modalities and "mri" in modalities
        ):
            fields.pop("echo", None)
        return vars(
            Finding(
                type=kind,
                assertion=assertion,
                organ=organ,
                modalities=modalities,
                cue=(self.words.text[cue[0] : cue[1]] or None) if cue else None,
                confidence=round(sureness * score, 3),
                mentions=[[mention["start"], mention["end"]] for mention in mentions],
                evidence=dict(evidence),
                sentence=self.words.text[
                    slice(*self.words.offsets(sentence["first"], sentence["last"]))
                ],
                section=section_of(self.doc, lead)["category"],
                **fields,
            )
        )
