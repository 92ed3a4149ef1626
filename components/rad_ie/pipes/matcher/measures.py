"""Sizes, distances and clock positions."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from rad_ie import lexicon
from rad_ie.words import Words

_FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
_HOUR = re.compile(r"(?<![\d:.])(1[0-2]|0?[1-9])(?:[:.h]([0-5]\d))?")
_LOOK_BACK = 32


class Match(NamedTuple):
    label: str
    start: int
    end: int
    value: Any
    extra: dict[str, Any] | None = None


def before(name: str, text: str, position: int, reach: int = _LOOK_BACK) -> re.Match[str] | None:
    """Match a pattern that ends in `$` against what leads up to `position`."""
    return lexicon.pattern(name).search(text, max(0, position - reach), position)


def read_number(text: str) -> float:
    text = text.strip()
    if text[-1] in _FRACTIONS:
        return float(text[:-1].strip() or 0) + _FRACTIONS[text[-1]]
    if "/" in text:
        return float(Fraction(text))
    if text.isalpha():
        return float(lexicon.phrases("numbers").values([text])[0])
    return float(text.replace(",", "."))


def _millimetres(text: str, unit: str = "mm") -> list[float]:
    """Read "1.2 x 0.8 cm" or "5-7 mm". A number takes the next unit; a range gives its top."""
    sizes: list[float] = []
    is_range_start = False
    for part in reversed(list(lexicon.pattern("measure_part").finditer(text))):
        if part["range"]:
            is_range_start = True
        elif part["number"][0].isalpha() and not part["unit"]:
            continue
        else:
            unit = part["unit"] or unit
            size = round(read_number(part["number"]) * (10 if unit[0] == "c" else 1), 2)
            if is_range_start and sizes:
                sizes[0] = max(sizes[0], size)
            else:
                sizes.insert(0, size)
            is_range_start = False
    return sizes[:3]


def _measure(text: str, start: int, end: int, unit: str = "mm") -> Match:
    extra: dict[str, Any] = {}
    if bound := next((name for name in ("under", "over") if before(name, text, start, 16)), None):
        extra["bound"] = bound
    if lexicon.pattern("from_landmark").match(text, end):
        extra["role"] = "distance"
    elif lexicon.pattern("solid_part").match(text, end):
        extra["role"] = "solid_size"
    elif before("previously", text, start):
        extra["role"] = "prior_size"
    return Match("MEASURE", start, end, _millimetres(text[start:end], unit), extra)


def _listed_before(name: str, text: str, start: int) -> Iterator[tuple[int, int]]:
    while listed := before(name, text, start):
        start = listed.start()
        yield listed.span("number")


def _is_two_sizes(text: str, start: int, to: re.Match[str], end: int, unit: str) -> bool:
    """A range rises, and follows "from" only in "ranging from"."""
    first = _millimetres(text[start : start + to.start()], unit)
    if first > _millimetres(text[start + to.end() : end]):
        return True
    return bool(before("from_to", text, start)) and not before("ranging", text, start)


def find_measures(words: Words, dates: list[Match]) -> Iterator[Match]:
    """The year of "from 9 mm in 2020 to 12 mm" is no part of a size."""
    text = words.folded
    hidden = [(date.start, date.end) for date in dates]
    hidden += [match.span() for match in lexicon.pattern("listed_segment").finditer(text)]
    if hidden:
        letters = list(text)
        for start, end in hidden:
            letters[start:end] = "#" * (end - start)
        text = "".join(letters)
    for name in ("measure", "spelled_measure"):
        for match in lexicon.pattern(name).finditer(text):
            start, end = match.span()
            start += match[0][0].isspace()
            unit = "cm" if re.search(r"cm|centi", match[0]) else "mm"
            to = re.search(r"\s+to\s+", text[start:end])
            if to and _is_two_sizes(text, start, to, end, unit):
                # "Grown from 9 to 13 mm" is two sizes, and the model says which is today's.
                yield _measure(text, start, start + to.start(), unit)
                yield _measure(text, start + to.end(), end)
                continue
            yield _measure(text, start, end, unit)
            spans = list(_listed_before("listed_number", text, start))
            # A comma alone lists nothing: "image 4, 6 mm".
            if spans and re.search("and|&", text[spans[0][1] : start]):
                yield from (_measure(text, *span, unit) for span in spans)


def _hours(text: str) -> list[float]:
    text = re.sub(r"0\s?['\"]\s?clock", "", text)
    return [int(hour) + int(minutes or 0) / 60 for hour, minutes in _HOUR.findall(text)]


def find_clocks(words: Words) -> Iterator[Match]:
    text = words.folded
    for match in lexicon.pattern("clock").finditer(text):
        spans = [match.span()]
        if "clock" in match[0]:
            spans += _listed_before("listed_hour", text, match.start())
        yield from (Match("CLOCK", start, end, _hours(text[start:end])) for start, end in spans)
