"""Turn the linker's groups into findings."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Any

from spacy.tokens import Doc

from rad_ie import lexicon, places
from rad_ie.pipes.features import atoms_of, named_organ, section_of
from rad_ie.pipes.state import (
    Entity,
    assertion_of,
    entities_of,
    sentences_of,
    span_of,
    state,
    words_of,
)
from rad_ie.pipes.values import describe, field_of, implied_by, is_plural
from rad_ie.schema import Finding
from rad_ie.vocabulary import CANCER_TYPES, SIDES, SITES

Unit = dict[str, Any]

_ASSERTIONS = ("present", "uncertain", "absent", "historical", "hypothetical", "family")
# Spread or a relapse that the history states is a fact, and a later hedge doesn't undo it.
_SPREAD_ASSERTIONS = ("present", "historical", "uncertain", "absent", "hypothetical", "family")
# A treated cancer that is no longer seen is still the patient's history.
_CANCER_ASSERTIONS = ("present", "uncertain", "historical", "absent", "hypothetical", "family")
_RANKINGS = {
    "cancer": _CANCER_ASSERTIONS,
    **dict.fromkeys(("metastasis", "recurrence"), _SPREAD_ASSERTIONS),
}
_SURE_GUESS = 0.8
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


def _sure_organ(place: Entity) -> str | None:
    """The prostate, too, has an apex and a base."""
    atoms = set(atoms_of(place))
    return None if atoms & {"apex", "basal", "zone"} and "lobe" not in atoms else named_organ(place)


class FindingBuilder:
    def __init__(self, doc: Doc, modalities: list[list[str]]) -> None:
        self.doc, self.modalities = doc, modalities
        self.words, self.entities = words_of(doc), entities_of(doc)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for group in state(self.doc).get("groups", ()):
            for organ, own in self._by_organ(group["own"]).items():
                mentions = [self.entities[unit["mention"]] for unit in own]
                if not all("is_boilerplate" in mention for mention in mentions):
                    yield self._finding(organ, own, group["shared"], group["score"])

    def _primary_organ(self, unit: Unit) -> str | None:
        mention = self.entities[unit["mention"]]
        if mention["value"] == "cancer":
            with_adjective = self.words.lower[max(mention["first"] - 1, 0) : mention["last"]]
            implied = (key.split() for key in implied_by(tuple(with_adjective)))
            named = next((key[1] for key in implied if key[0] == "organ"), None)
            if named := named or mention.get("primary"):
                return named
        # The model guesses the likeliest organ even where the report names none.
        organ = mention.get("organ")
        if organ is None and mention["value"] == "cancer" and self._is_of_one_lobe:
            is_present = assertion_of(span_of(self.doc, mention)) == "present"
            return "lung" if is_present else None
        is_guess = not any(_sure_organ(self.entities[i]) == organ for i in unit["attributes"])
        is_unsure = mention.get("score", 1.0) < _SURE_GUESS or organ not in self._named_organs
        return None if organ in SITES and is_guess and is_unsure else organ

    def _cancer_organs(self, unit: Unit) -> list[str | None]:
        mention = self.entities[unit["mention"]]
        if mention["value"] != "metastasis":
            return [self._primary_organ(unit)]
        of_primary = range(mention["start"], mention.get("primary_end", 0))
        attributes = (self.entities[index] for index in unit["attributes"])
        organs = [self._place_organ(e) for e in attributes if e["start"] not in of_primary]
        if any(organs) and unit["mention"] in self._causes_beside_their_finding:
            organs.append("lung")
        guess = mention.get("organ")
        if (
            guess == mention.get("primary")
            and unit["mention"] not in self._causes_beside_their_finding
        ):
            guess = None
        if not any(organs) and guess in (listed := self._organs_of_noun_before(unit["mention"])):
            organs = listed
        return list(dict.fromkeys(filter(None, organs))) or [guess]

    def _organs_of_noun_before(self, index: int) -> list[str | None]:
        """Both organs of "liver and lung lesions, consistent with metastases"."""
        sentence = self.entities[index]["sentence"]
        units = [
            unit
            for group in state(self.doc)["groups"]
            for unit in group["own"]
            if unit["mention"] < index and self.entities[unit["mention"]]["sentence"] == sentence
        ]
        noun = max((unit["mention"] for unit in units), default=None)
        if noun is None or self.entities[noun]["value"] in CANCER_TYPES:
            return []
        attributes = (i for unit in units if unit["mention"] == noun for i in unit["attributes"])
        return [self._place_organ(self.entities[i]) for i in attributes]

    @cached_property
    def _causes_beside_their_finding(self) -> set[int]:
        """In "the nodules and the rib lesion are metastases", only the rib is a place."""
        return {
            index
            for group in state(self.doc)["groups"]
            for unit in group["own"] + group["shared"]
            for index in unit["attributes"]
            if self.entities[index]["sentence"] == self.entities[unit["mention"]]["sentence"]
        }

    @cached_property
    def _named_organs(self) -> set[str]:
        named = {organ for entity in self.entities if (organ := _sure_organ(entity))}
        return named.union(lexicon.phrases("primary_hints").values(self.words.lower))

    @cached_property
    def _is_of_one_lobe(self) -> bool:
        """As a specimen's report is, whose diagnosis needn't repeat the site."""
        return (
            self._named_organs <= {"lung", "lymph_node", "pleura"}
            and any("lobe" in atoms_of(e) and named_organ(e) == "lung" for e in self.entities)
            and not any(
                e["value"] == "metastasis" and e.get("organ") == "lung" for e in self.entities
            )
        )

    @staticmethod
    def _place_organ(entity: Entity) -> str | None:
        atoms = atoms_of(entity)
        if entity["label"] != "LOCATION" or (atoms and set(atoms) <= set(SIDES)):
            return None
        return entity.get("organ") or named_organ(entity)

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
            organs = self._cancer_organs(unit)
            for organ in organs:
                kept = [
                    i
                    for i in unit["attributes"]
                    if len(organs) == 1 or self._place_organ(self.entities[i]) in (organ, None)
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
