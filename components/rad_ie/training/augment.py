"""Multiply labelled reports: swap terms, sites, sizes and cues; misspell, rewrap and recase.

A report gets one substitute for each of its terms, so that its repeats still agree.
"""

import random
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rad_ie.labels.markup import LabelledReport, Tag
from rad_ie.training.lengthen import Lengthener
from rad_ie.training.strangers import Strangers

_SYNONYMS = {
    phrase: group
    for group in tomllib.loads(Path(__file__).with_name("swaps.toml").read_text())["synonyms"]
    for phrase in group
}
_SYNONYM = re.compile(
    rf"\b(?:{'|'.join(map(re.escape, sorted(_SYNONYMS, key=len, reverse=True)))})\b", re.I
)
_SIDE = re.compile(r"\b(?:left|right)\b", re.I)
_UNMIRRORED = re.compile(
    r"middle|lingul|culm|(?:minor|horizontal) fiss|segments? [45]|\bs[45]"
    r"|\b(?:[rl][uml]l|lt|rt|[rl])\b",
    re.I,
)
_MIRROR = {"left": "right", "right": "left", "RUL": "LUL", "LUL": "RUL", "RLL": "LLL", "LLL": "RLL"}
_SIZES = ("size", "prior_size", "solid_size", "distance")
_SWAP, _SYNONYM_SWAP, _TYPO = 0.3, 0.35, 0.012

# A stretch of text, and its tag if it has one.
Piece = tuple[str, Tag | None]


def _kind(tag: Tag, text: str) -> tuple[object, ...]:
    """Spans of one kind can stand for one another."""
    last = text.split()[-1].lower()
    form = (
        last.endswith(("s", "foci", "ula")),
        last.endswith(("ed", "ar", "ic", "ous", "al", "ent")),
    )
    glass = bool(re.search("glass|gg|solid", text, re.I))
    if tag.is_mention:
        return tag.label, tag.organ if tag.label in ("cancer", "metastasis") else None, form, glass
    return tag.label, tag.values, form[1], any(map(str.isdigit, text))


def _cased(new: str, old: str) -> str:
    return (
        new.upper()
        if old.isupper() and len(old) > 4
        else old[0].isupper() * new[0].upper() + new[old[0].isupper() :]
    )


class Augmenter:
    def __init__(self, reports: list[LabelledReport], seed: int = 0, mirror: bool = True) -> None:
        self.random, self.mirror = random.Random(seed), mirror
        self._lengthen = Lengthener(reports, self.random)
        self._add_stranger = Strangers(reports, self.random)
        terms = defaultdict(list)
        for report in reports:
            for tag in report.tags:
                text = " ".join(report.text[tag.start : tag.end].split())
                terms[_kind(tag, text)].append(text if len(text) < 5 else text.lower())
        # Halfway between by frequency and by type, so that rare wordings are seen often.
        self._terms = {kind: (texts, sorted(set(texts))) for kind, texts in terms.items()}

    def _substitute(self, tag: Tag, text: str) -> str:
        if tag.label in _SIZES:
            return re.sub(r"\d(?!\d)", lambda _: str(self.random.randint(1, 9)), text)
        pools = self._terms.get(_kind(tag, text))
        if not pools or tag.label in ("count", "clock", "date", "compared", "exam_date"):
            return text
        return _cased(self.random.choice(self.random.choice(pools)), text)

    def _misspell(self, match: re.Match[str]) -> str:
        word = match[0]
        if self.random.random() > _TYPO:
            return word
        at = self.random.randrange(3, len(word) - 1)
        middle = self.random.choice(("", word[at] * 2, self.random.choice("aeiourstn")))
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        return self.random.choice((swapped, word[:at] + middle + word[at + 1 :]))

    def _reword(self, match: re.Match[str]) -> str:
        if self.random.random() > _SYNONYM_SWAP:
            return match[0]
        return _cased(self.random.choice(_SYNONYMS[match[0].lower()]), match[0])

    def _swap(self, pieces: list[Piece]) -> list[Piece]:
        chosen: dict[str, str] = {}
        swapped = []
        for text, tag in pieces:
            if tag is None:
                text = _SYNONYM.sub(self._reword, text)
            else:
                if text.lower() not in chosen:
                    is_swapped = self.random.random() < _SWAP
                    chosen[text.lower()] = self._substitute(tag, text) if is_swapped else text
                text = chosen[text.lower()]
            swapped.append((re.sub(r"[a-z]{6,}", self._misspell, text), tag))
        return swapped

    def _layout(self, text: str) -> str:
        """Change the layout and case, but no offset."""
        draw = self.random.random()
        if draw < 0.06:
            width = self.random.randint(50, 90)
            return re.sub(rf"(?=[^\n]{{{width}}})([^\n]{{1,{width}}}) ", "\\1\n", text)
        if draw < 0.12:
            return re.sub(r"(?<=\.)\n|(?<=\. )\n", " ", text)
        return text.upper() if draw < 0.15 and text.isascii() else text

    def __call__(self, report: LabelledReport) -> LabelledReport:
        report = self._lengthen(self._add_stranger(report))
        pieces: list[Piece] = []
        position = 0
        for tag in report.tags:
            pieces += [
                (report.text[position : tag.start], None),
                (report.text[tag.start : tag.end], tag),
            ]
            position = tag.end
        pieces.append((report.text[position:], None))
        if (
            self.mirror
            and report.domain != "colon"
            and not _UNMIRRORED.search(report.text)
            and self.random.random() < 0.5
        ):
            pieces = [_mirror(*piece) for piece in pieces]
        text, tags = "", []
        for words, own in self._swap(pieces):
            if own:
                tags.append(replace(own, start=len(text), end=len(text) + len(words)))
            text += words
        return replace(report, text=self._layout(text), tags=tags, report={})


def _mirror(text: str, tag: Tag | None) -> Piece:
    if tag:
        values, carried = (
            tuple(_MIRROR.get(v, v) for v in own) for own in (tag.values, tag.carried)
        )
        tag = replace(tag, values=values, carried=carried)
    return _SIDE.sub(lambda match: _cased(_MIRROR[match[0].lower()], match[0]), text), tag
