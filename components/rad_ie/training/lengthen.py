"""Make a labelled report more like a real one: longer sentences, more about other things, and
nouns repeated where a pronoun would do."""

import random
import re
from collections import defaultdict
from dataclasses import replace

from rad_ie.labels.markup import LabelledReport

# Between two sentences, where the second stands by itself and is no heading.
_BREAK = re.compile(
    r"(?<=[a-z)])\. (?=(?:There|No|An?|In|Multiple|Several|Small)\b(?![^.\n]*:) [a-z\d])"
)
_SENTENCE = re.compile(r"(?<=\. )[A-Z][a-z][^.:\n]{20,200}\.(?= )")
# Such a sentence would speak of the finding before it, or change what the report is about.
LEANS = re.compile(
    r"\b(?:this|these|it|its|they|such|findings?|appearances?|picture|image|pattern|changes?"
    r"|compar\w+|previous\w*|otherwise)\b",
    re.I,
)
_JOINERS = (", and ", "; ", ", while ", " and ")
# Elsewhere a side or a segment in passing would carry on to the next finding.
_PADDED_DOMAINS = ("lung", "oncology")
_PRONOUN = re.compile(
    r"\b(?:(?P<largest>[Tt]he (?:larger|largest|biggest))(?: one| of them| of which| of these)?"
    r"(?= (?:is|being|measur\w+|about|in|located|lies)\b)|It(?= (?:is|has|measures|shows)\b))"
)
_NOUN = re.compile(r"(?:nodule|mass|lesion|polyp|cyst)(?=e?s?$)")
_JOIN, _PAD, _NAME, _REACH = 0.12, 0.3, 0.35, 40


def splice(report: LabelledReport, start: int, end: int, words: str) -> LabelledReport:
    """Replace untagged text."""
    shift = len(words) - (end - start)
    tags = [
        replace(tag, start=tag.start + shift, end=tag.end + shift) if tag.start >= end else tag
        for tag in report.tags
    ]
    return replace(report, text=report.text[:start] + words + report.text[end:], tags=tags)


def _untagged(report: LabelledReport, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """The last comes first, so that a splice moves none of those to come."""
    return [
        match
        for match in pattern.finditer(report.text)
        if all(tag.end <= match.start() or tag.start >= match.end() for tag in report.tags)
    ][::-1]


def _named(report: LabelledReport, pronoun: re.Match[str]) -> LabelledReport:
    """Name the finding that the next tag describes, if the last mention was of it."""
    before = [tag for tag in report.tags if tag.is_mention and tag.end <= pronoun.start()]
    after = [tag for tag in report.tags if 0 <= tag.start - pronoun.end() <= _REACH]
    if not (before and after) or after[0].is_mention or len(after[0].numbers) != 1:
        return report
    last = before[-1]
    noun = _NOUN.search(report.text[last.start : last.end].lower())
    if not noun or last.numbers != after[0].numbers:
        return report
    words = f"{pronoun['largest'] or 'The'} {noun[0]}"
    report, end = splice(report, *pronoun.span(), words), pronoun.start() + len(words)
    mention = replace(last, label=noun[0], start=end - len(noun[0]), end=end, carried=())
    return replace(report, tags=sorted([*report.tags, mention], key=lambda tag: tag.start))


class Lengthener:
    def __init__(self, reports: list[LabelledReport], chance: random.Random) -> None:
        self._chance = chance
        self._asides: dict[str, list[str]] = defaultdict(list)
        for report in reports:
            if report.domain in _PADDED_DOMAINS:
                sentences = (match[0] for match in _untagged(report, _SENTENCE))
                self._asides[report.domain] += [s for s in sentences if not LEANS.search(s)]

    def __call__(self, report: LabelledReport) -> LabelledReport:
        chance, asides = self._chance, self._asides[report.domain]
        for pronoun in _untagged(report, _PRONOUN):
            if chance.random() < _NAME:
                report = _named(report, pronoun)
        for match in _untagged(report, _BREAK):
            start, end = match.span()
            if (draw := chance.random()) < _JOIN:
                text = report.text[:end] + report.text[end].lower() + report.text[end + 1 :]
                report = splice(replace(report, text=text), start, end, chance.choice(_JOINERS))
            elif draw < _JOIN + _PAD and asides:
                chosen = " ".join(chance.choices(asides, k=chance.randint(1, 2)))
                report = splice(report, start, end, f". {chosen} ")
        return report
