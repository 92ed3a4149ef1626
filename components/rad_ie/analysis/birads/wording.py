"""The two features that come from a report's words rather than from its findings' fields."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rad_ie import lexicon
from rad_ie.analysis.learning.sentences import sentence_offsets
from rad_ie.lexicon.phrases import Phrases
from rad_ie.words import fold, split_words

Offsets = tuple[int, int]

_CLAUSE_END = re.compile(r"[,;:()]|\bbut\b")


@cache
def _terms() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))


@cache
def _phrases(name: str) -> Phrases[str]:
    return Phrases((term, value) for value, listed in _terms()[name].items() for term in listed)


@cache
def _assessment_words() -> re.Pattern[str]:
    """The standard words of any category, at the end of the text."""
    terms = (term for listed in lexicon.table("birads_words").values() for term in listed)
    either = "|".join(r"\W+".join(term.split()) for term in terms)
    return re.compile(rf"\b(?:{either})\W*(?:acr\W*)?$")


def composition(text: str) -> set[str]:
    return set(_phrases("composition").values(split_words(text)))


def _undenied(sentence: str) -> Iterator[str]:
    for words in map(split_words, _CLAUSE_END.split(sentence)):
        denials = _phrases("denial").find(words)
        yield from _phrases("malignancy").values(words[: denials[0][0]] if denials else words)


def malignancy(text: str, mentions: dict[Offsets, str], categories: list[Offsets]) -> set[str]:
    """The opinions in sentences that mention a finding, each with the kind of that finding, and
    the worst of them, which is what sets a category.

    A stated category must not get in. So its sentence ends before it, and before any standard words
    that lead up to it, as in "probably benign (BI-RADS 3)".
    """
    folded, found = fold(text), set()
    for start, end in sentence_offsets(text) if mentions else ():
        if stated := [first for first, last in categories if start < last and first < end]:
            lead = _assessment_words().search(folded, start, min(stated))
            end = lead.start() if lead else min(stated)
        if kinds := {kind for (first, _), kind in mentions.items() if start <= first < end}:
            suffix = " calcification" if kinds == {"calcification"} else ""
            found |= {opinion + suffix for opinion in _undenied(folded[start:end])}
    ranked = [opinion for opinion in _terms()["malignancy"] if opinion in found]
    return found | {f"at worst {opinion}" for opinion in ranked[-1:]}
