"""Where a cancer began, and where a metastasis lies."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from rad_ie import lexicon
from rad_ie.pipes.features import atoms_of, named_organ
from rad_ie.pipes.state import Entity, assertion_of, entities_of, span_of, state, words_of
from rad_ie.pipes.values import implied_by
from rad_ie.vocabulary import CANCER_TYPES, SIDES, SITES

Unit = dict[str, Any]

_SURE_GUESS = 0.8


def _sure_organ(place: Entity) -> str | None:
    """The prostate, too, has an apex and a base."""
    atoms = set(atoms_of(place))
    return None if atoms & {"apex", "basal", "zone"} and "lobe" not in atoms else named_organ(place)


def place_organ(entity: Entity) -> str | None:
    atoms = atoms_of(entity)
    if entity["label"] != "LOCATION" or (atoms and set(atoms) <= set(SIDES)):
        return None
    return entity.get("organ") or named_organ(entity)


class CancerOrgans:
    def __init__(self, doc: Doc) -> None:
        self.doc, self.words, self.entities = doc, words_of(doc), entities_of(doc)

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

    def of(self, unit: Unit) -> list[str | None]:
        mention = self.entities[unit["mention"]]
        if mention["value"] != "metastasis":
            return [self._primary_organ(unit)]
        of_primary = range(mention["start"], mention.get("primary_end", 0))
        attributes = (self.entities[index] for index in unit["attributes"])
        organs = [place_organ(e) for e in attributes if e["start"] not in of_primary]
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
        in_sentence = self._units_by_sentence[self.entities[index]["sentence"]]
        units = [unit for unit in in_sentence if unit["mention"] < index]
        noun = max((unit["mention"] for unit in units), default=None)
        if noun is None or self.entities[noun]["value"] in CANCER_TYPES:
            return []
        attributes = (i for unit in units if unit["mention"] == noun for i in unit["attributes"])
        return [place_organ(self.entities[i]) for i in attributes]

    @cached_property
    def _units_by_sentence(self) -> dict[int, list[Unit]]:
        units = defaultdict(list)
        for group in state(self.doc)["groups"]:
            for unit in group["own"]:
                units[self.entities[unit["mention"]]["sentence"]].append(unit)
        return units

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
