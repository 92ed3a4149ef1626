"""What the pipes keep on a Doc: plain string-keyed data, so that it survives serialisation."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NotRequired, TypedDict, cast
from weakref import WeakKeyDictionary

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX
from spacy.tokens import Doc, Span

from rad_ie.schema import Finding, Relation, Report, Section
from rad_ie.synopsis import write_synopsis
from rad_ie.words import Words

FINDING = "FINDING"
_ENT_COLUMNS = [ENT_IOB, ENT_TYPE]
# spaCy's values of ENT_IOB.
_INSIDE, _OUTSIDE, _BEGINS = 1, 2, 3
FLAGS = {
    "family": "is_family",
    "hypothetical": "is_hypothetical",
    "absent": "is_negated",
    "uncertain": "is_uncertain",
    "historical": "is_historical",
}


class Sentence(TypedDict):
    """`first`, `body` and `last` count words; `body` is where a leading "Label:" ends."""

    first: int
    body: int
    last: int
    line: int
    section: int


class Entity(TypedDict):
    """`start` and `end` count characters, `first` and `last` words."""

    label: str
    start: int
    end: int
    first: int
    last: int
    sentence: int
    value: Any
    role: NotRequired[str | None]
    organ: NotRequired[str | None]
    bound: NotRequired[str | None]
    score: NotRequired[float]
    # On a site's own term: a word that the encoder knows, which it reads in the term's place.
    reads_as: NotRequired[str]
    # The classifier's probability for each assertion, which rad_context weighs against its rules.
    assertions: NotRequired[list[float]]
    # In "metastatic lung cancer" and the like: the organ where it began, and the phrase's end.
    primary: NotRequired[str]
    primary_end: NotRequired[int]
    cue: NotRequired[list[int] | None]
    is_boilerplate: NotRequired[bool]
    # On a descriptor right after a denial. It describes only a finding that is denied with it.
    is_denied: NotRequired[bool]
    # On a labelled Doc only: the findings that the span belongs to, or is the cause of; the side
    # of a mention's finding; and whether a place reaches forward, as a heading does.
    numbers: NotRequired[list[int]]
    explains: NotRequired[list[int]]
    side: NotRequired[str | None]
    carried: NotRequired[bool]
    # In training only: a word that looks like an attribute and describes no finding.
    is_decoy: NotRequired[bool]


class DocWords(Words):
    """A Doc's words, with what is slow to read from the Doc again and again."""

    def __init__(self, doc: Doc, text: str) -> None:
        super().__init__(text)
        self.doc_length = len(doc)
        self.tokens = np.searchsorted(doc.to_array(IDX).astype(int), self.starts, "right") - 1
        self.entities: tuple[bytes, list[Entity]] | None = None


_words: WeakKeyDictionary[Doc, DocWords] = WeakKeyDictionary()


def words_of(doc: Doc, text: str | None = None) -> DocWords:
    """Give the Doc's text where it is at hand: `doc.text` joins every token."""
    words = _words.get(doc)
    if words is None or words.doc_length != len(doc):
        words = _words[doc] = DocWords(doc, doc.text if text is None else text)
    return words


def state(doc: Doc) -> dict[str, Any]:
    return doc.user_data.setdefault("rad_ie", {})


def sentences_of(doc: Doc) -> list[Sentence]:
    try:
        return doc.user_data["rad_ie"]["sentences"]
    except KeyError:
        raise ValueError("This pipe needs sentences: run rad_sections before it.") from None


def new_entity(words: Words, label: str, first: int, last: int, value: Any = None) -> Entity:
    start, end = words.offsets(first, last)
    return Entity(
        label=label, start=start, end=end, first=first, last=last, sentence=0, value=value
    )


def _key(start: int, end: int, label: str) -> str:
    return f"{start}:{end}:{label}"


def _store(doc: Doc, entities: list[Entity]) -> None:
    firsts = [sentence["first"] for sentence in sentences_of(doc)]
    for entity in entities:
        entity["sentence"] = max(bisect_right(firsts, entity["first"]) - 1, 0)
    state(doc)["entities"] = {_key(e["start"], e["end"], e["label"]): e for e in entities}


def set_entities(doc: Doc, entities: Iterable[Entity]) -> None:
    tokens = words_of(doc).tokens.tolist()
    ordered = sorted(entities, key=lambda entity: entity["first"])
    _store(doc, ordered)
    # As an array, since making a Span of each is several times slower.
    marks, labels = [_OUTSIDE] * len(doc), [0] * len(doc)
    for entity in ordered:
        start, end = tokens[entity["first"]], tokens[entity["last"] - 1] + 1
        marks[start:end] = [_BEGINS] + [_INSIDE] * (end - start - 1)
        labels[start:end] = [doc.vocab.strings.add(entity["label"])] * (end - start)
    array = np.array([marks, labels], np.uint64).T
    doc.from_array(_ENT_COLUMNS, array)
    words_of(doc).entities = array.tobytes(), ordered


def _ents_digest(doc: Doc) -> bytes:
    return doc.to_array(_ENT_COLUMNS).tobytes()


def entities_of(doc: Doc) -> list[Entity]:
    """Return a record for each span of `doc.ents`, whichever pipe or person put it there."""
    words, digest = words_of(doc), _ents_digest(doc)
    if words.entities is None or words.entities[0] != digest:
        stored, entities = state(doc).get("entities", {}), []
        for span in doc.ents:
            start, end, label = span.start_char, span.end_char, span.label_
            first, last = words.covering(start, end)
            entities.append(
                stored.get(_key(start, end, label))
                or Entity(
                    label=label,
                    start=start,
                    end=end,
                    first=first,
                    last=last,
                    sentence=0,
                    value=None,
                )
            )
        _store(doc, entities)
        words.entities = digest, entities
    return list(words.entities[1])


def span_of(doc: Doc, entity: Entity) -> Span:
    """Much quicker than `doc.ents`, which makes every span."""
    span = doc.char_span(entity["start"], entity["end"], entity["label"], alignment_mode="expand")
    return cast(Span, span)


def assertion_of(span: Span) -> str:
    flags = span._
    return next((name for name, flag in FLAGS.items() if getattr(flags, flag)), "present")


def _entity_field(span: Span, name: str) -> Any:
    key = _key(span.start_char, span.end_char, span.label_)
    value = state(span.doc).get("entities", {}).get(key, {}).get(name)
    return list(value) if isinstance(value, tuple) else value


def _cue(span: Span) -> Span | None:
    cue = _entity_field(span, "cue")
    return cue and span.doc.char_span(cue[0], cue[1], alignment_mode="expand")


def _records(name: str, record: type[Finding | Relation | Section], doc: Doc) -> list[Any]:
    return [record.from_dict(data) for data in state(doc).get(name, ())]


def _report(doc: Doc) -> Report:
    return Report.from_dict(state(doc).get("report", {}))


def _synopsis(doc: Doc) -> str:
    return write_synopsis(doc.text, state(doc).get("report", {}), state(doc).get("findings", ()))


def _register_extensions() -> None:
    """No getter is a lambda, since spaCy pickles them for its worker processes."""
    # medspaCy shares the flags and writes to them, so they are plain and it may have set them.
    for flag in FLAGS.values():
        if not Span.has_extension(flag):
            Span.set_extension(flag, default=False)
    for name in ("value", "role"):
        Span.set_extension(f"rad_{name}", getter=partial(_entity_field, name=name), force=True)
    Span.set_extension("rad_cue", getter=_cue, force=True)
    getters: dict[str, Callable[[Doc], Any]] = {
        "findings": partial(_records, "findings", Finding),
        "relations": partial(_records, "relations", Relation),
        "rad_sections": partial(_records, "sections", Section),
        "report": _report,
        "synopsis": _synopsis,
    }
    for name, getter in getters.items():
        Doc.set_extension(name, getter=getter, force=True)


_register_extensions()
