"""rad_matcher: entities that have a closed grammar, and a site's own terms."""

from collections.abc import Iterator

from spacy.language import Language
from spacy.tokens import Doc

from rad_ie import places
from rad_ie.lexicon.phrases import Phrases
from rad_ie.pipes.matcher import assessments, dates, measures, primaries, procedure
from rad_ie.pipes.matcher.measures import Match
from rad_ie.pipes.rules import Rule, UserRules
from rad_ie.pipes.state import (
    FINDING,
    entities_of,
    new_entity,
    sentences_of,
    set_entities,
    words_of,
)
from rad_ie.vocabulary import DESCRIPTORS, TYPES
from rad_ie.words import split_words

_VALUES = {FINDING: TYPES, **{name.upper(): values for name, values in DESCRIPTORS.items()}}


class RadMatcher(UserRules):
    """A user's pattern is `{"label": "FINDING", "pattern": "spn", "value": "nodule"}`.

    The value of a LOCATION is a phrase that the lexicon knows, such as "right upper lobe".
    """

    def __init__(self, day_first: bool | None = None) -> None:
        super().__init__()
        self.day_first = day_first

    def clear(self) -> None:
        super().clear()
        self._terms: Phrases[Rule] = Phrases()

    def _add(self, pattern: Rule) -> None:
        label, phrase, value = (pattern.get(key) for key in ("label", "pattern", "value"))
        if not (isinstance(label, str) and isinstance(phrase, str) and phrase.strip()):
            raise ValueError(f"A term needs a 'label' and a 'pattern' that are text: {pattern}")
        if label in _VALUES and value not in _VALUES[label]:
            raise ValueError(f"The value of a {label} is one of {', '.join(_VALUES[label])}")
        known = (
            {"reads_as": split_words(value.replace("_", " "))[-1]}
            if isinstance(value, str) and value.strip()
            else {}
        )
        if label == "LOCATION":
            found = places.find_places(split_words(value or ""))
            if not found:
                raise ValueError(f"The value of a LOCATION must name a known place: {pattern}")
            value = [atom for _, _, atoms in found for atom in atoms]
        self._terms.add(phrase, {"label": label, "value": value, "extra": known})

    def _matches(self, doc: Doc) -> Iterator[Match]:
        """Of two that overlap, the earlier here wins."""
        words = words_of(doc)
        for first, last, term in self._terms.find(words.lower):
            yield Match(term["label"], *words.offsets(first, last), term["value"], term["extra"])
        yield from assessments.find_lung_rads(words)
        yield from assessments.find_breast_assessments(words)
        yield from procedure.find_withdrawal_times(words)
        yield from procedure.find_boston_scores(words)
        yield from procedure.find_devices(words)
        yield from (found_dates := list(dates.find_dates(words, self.day_first)))
        yield from measures.find_clocks(words)
        yield from measures.find_measures(words, found_dates)
        yield from procedure.find_doses(words)
        yield from primaries.find_primaries(words)
        found = {
            words.offsets(own["first"] + first, own["first"] + last): atoms
            for own in sentences_of(doc)
            for first, last, atoms in places.find_places(words.lower[own["first"] : own["last"]])
        }
        for span, atoms in zip(found, places.resolve_references(found.values()), strict=True):
            yield Match("LOCATION", *span, atoms)

    def __call__(self, doc: Doc) -> Doc:
        words, entities = words_of(doc), entities_of(doc)
        taken = {index for entity in entities for index in range(entity["first"], entity["last"])}
        for match in self._matches(doc):
            first, last = words.covering(match.start, match.end)
            if taken.isdisjoint(range(first, last)):
                taken.update(range(first, last))
                entities.append(new_entity(words, match.label, first, last, match.value))
                entities[-1].update(match.extra or {})  # type: ignore[typeddict-item]
        set_entities(doc, entities)
        return doc


@Language.factory("rad_matcher", default_config={"day_first": None}, assigns=["doc.ents"])
def make_matcher(nlp: Language, name: str, day_first: bool | None) -> RadMatcher:
    return RadMatcher(day_first)
