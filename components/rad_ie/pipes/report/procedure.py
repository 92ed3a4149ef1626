"""A colonoscopy's own fields."""

from typing import Any

from spacy.tokens import Doc

from rad_ie import lexicon, places
from rad_ie.pipes.features import atoms_of
from rad_ie.pipes.matcher.measures import before
from rad_ie.pipes.state import Entity, sentences_of, words_of
from rad_ie.vocabulary import PREP_GRADES, SITES

_DOSE_GAP = 4
_FAILURE_LEAD = 48
_RECTAL_EXAM_REACH = 160


def _name(doc: Doc, drug: Entity) -> str:
    return " ".join(words_of(doc).folded[drug["start"] : drug["end"]].split())


def _doses(doc: Doc, drugs: list[Entity], amounts: list[Entity]) -> list[dict[str, Any]]:
    """A sentence puts doses either before their drugs or after them, and keeps to it."""
    lower, doses = words_of(doc).lower, []
    for drug in drugs:
        own = [dose for dose in amounts if dose["sentence"] == drug["sentence"]]
        opener = next(other for other in drugs if other["sentence"] == drug["sentence"])
        if any(
            0 <= opener["first"] - dose["last"] <= 2
            and "," not in lower[dose["last"] : opener["first"]]
            for dose in own
        ):
            near = [dose for dose in own if 0 <= drug["first"] - dose["last"] <= _DOSE_GAP][-1:]
        else:
            near = [dose for dose in own if 0 <= dose["first"] - drug["last"] <= _DOSE_GAP][:1]
        for dose in near:
            low, high = sorted((dose["first"], drug["first"]))
            row = {"drug": _name(doc, drug), **dose["value"]}
            if row not in doses and not any(low < other["first"] < high for other in drugs):
                doses.append(row)
    return doses


def _rectal_exam(doc: Doc) -> str | None:
    words = words_of(doc)
    for match in lexicon.pattern("rectal_exam").finditer(words.folded):
        first = words.covering(*match.span())[0]
        sentence = next(s for s in sentences_of(doc) if s["last"] > first)
        start, end = words.offsets(sentence["first"], sentence["last"])
        text = words.folded[
            max(start, match.start() - 12) : min(end, match.end() + _RECTAL_EXAM_REACH)
        ]
        if lexicon.pattern("rectal_abnormal").search(lexicon.pattern("denied_items").sub("", text)):
            return "abnormal"
        if lexicon.pattern("rectal_normal").search(text):
            return "normal"
    return None


def _is_reached(doc: Doc, place: Entity) -> bool:
    text = words_of(doc).folded
    return place.get("role") == "reached" and not (
        before("failed_to_reach", text, place["start"], _FAILURE_LEAD)
        or lexicon.pattern("not_reached").match(text, place["end"])
    )


def procedure_fields(doc: Doc, labelled: dict[str, list[Entity]]) -> dict[str, Any]:
    reached = [atoms_of(place) for place in labelled["LOCATION"] if _is_reached(doc, place)]
    sites = [site for site in places.sites_of(reached, "colon") if site != "whole_colon"]
    grades = [entity["value"] for entity in labelled["PREP"]]
    fields = {
        "extent": min(sites, key=SITES["colon"].index, default=None),
        "bowel_prep": min(grades, key=PREP_GRADES.index, default=None),
        "medications": list(dict.fromkeys(_name(doc, drug) for drug in labelled["DRUG"])),
        "doses": _doses(doc, labelled["DRUG"], labelled["DOSE"]),
        "sedation": next(iter(lexicon.phrases("sedation").values(words_of(doc).lower)), None),
        "rectal_exam": _rectal_exam(doc),
    }
    for name, label in (("device", "DEVICE"), ("withdrawal_min", "WITHDRAWAL")):
        fields[name] = labelled[label][0]["value"] if labelled[label] else None
    if labelled["BBPS"]:
        score = max(
            (entity["value"] for entity in labelled["BBPS"]), key=lambda s: len(s["segments"])
        )
        fields |= {"bbps": score["total"], "bbps_segments": list(score["segments"])}
    return fields
