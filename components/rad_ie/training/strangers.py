"""Add a finding from another report, so that there are more to tell apart."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from rad_ie.labels.markup import LabelledReport, Tag
from rad_ie.training.lengthen import LEANS, splice
from rad_ie.vocabulary import CANCER_TYPES

_SENTENCE = re.compile(
    r"(?<=\.\s)(?:There|An?|In|Multiple|Several|Small) [^:\n]{20,260}?\.(?=\s[A-Z])"
)
_GAP = re.compile(r"(?<=[a-z)]\.\s)(?=(?:There|No|The (?:heart|mediastin|trachea))\b(?![^.\n]*:))")
_REFERS = re.compile(r"\b(?:another|other|also|similar|same|adjacent|within|further)\b", re.I)
_ADDED, _DESCRIPTION = 0.35, 0.7


def _loners(report: LabelledReport) -> Iterator[tuple[str, list[Tag]]]:
    """Yield the sentences that name and place one lung finding, and lean on no other."""
    for match in _SENTENCE.finditer(report.text, 0, int(_DESCRIPTION * len(report.text))):
        start, end = match.span()
        tags = [tag for tag in report.tags if tag.start < end and tag.end > start]
        mentions = [tag for tag in tags if tag.is_mention]
        if (
            mentions
            and all(start <= tag.start and tag.end <= end for tag in tags)
            and len({tag.numbers for tag in tags}) == len(tags[0].numbers) == 1
            and any(tag.label == "at" and tag.values != ("lung",) for tag in tags)
            and all(
                (m.organ, m.assertion, m.carried) == ("lung", "present", ())
                and m.label not in CANCER_TYPES
                for m in mentions
            )
            and not (LEANS.search(match[0]) or _REFERS.search(match[0]))
        ):
            yield match[0], [replace(t, start=t.start - start, end=t.end - start) for t in tags]


def _is_free(report: LabelledReport, at: int) -> bool:
    """A new side must not come between a finding and the one that it carries on."""
    return not any(tag.end > at and (tag.carried or tag.start < at) for tag in report.tags)


class Strangers:
    def __init__(self, reports: list[LabelledReport], chance: random.Random) -> None:
        self._chance = chance
        self._loners = [each for r in reports if r.domain == "lung" for each in _loners(r)]

    def __call__(self, report: LabelledReport) -> LabelledReport:
        if report.domain != "lung" or not self._loners or self._chance.random() > _ADDED:
            return report
        gaps = [
            match.start()
            for match in _GAP.finditer(report.text, 0, int(_DESCRIPTION * len(report.text)))
            if _is_free(report, match.start())
        ]
        if not gaps:
            return report
        at, (sentence, tags) = self._chance.choice(gaps), self._chance.choice(self._loners)
        number = frozenset([1 + max((n for tag in report.tags for n in tag.numbers), default=0)])
        report = splice(report, at, at, f"{sentence} ")
        added = [replace(t, start=t.start + at, end=t.end + at, numbers=number) for t in tags]
        return replace(report, tags=sorted(report.tags + added, key=lambda tag: tag.start))
