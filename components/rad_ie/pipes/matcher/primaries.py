"""Cancers whose name holds their organ. In "metastatic lung cancer" it is no site of spread."""

from collections.abc import Iterator

from rad_ie import lexicon, places
from rad_ie.pipes.matcher.measures import Match
from rad_ie.pipes.state import FINDING
from rad_ie.words import Words, split_words


def _organ(site: list[str]) -> str:
    atoms = [atom for *_, own in places.find_places(site) for atom in own]
    hints = lexicon.phrases("primary_hints").values(site)
    return places.organ_of(atoms) or next(iter(hints), "other")


def find_primaries(words: Words) -> Iterator[Match]:
    for match in lexicon.pattern("small_cell_lung_cancer").finditer(words.folded):
        yield Match(FINDING, *match.span(), "cancer", {"primary": "lung"})
    for match in lexicon.pattern("metastatic_primary").finditer(words.folded):
        cancer, site = ("cancer", "site") if match["site"] else ("cancer_of", "of_site")
        extra = {"primary": _organ(split_words(match[site])), "primary_end": match.end()}
        yield Match(FINDING, *match.span("spread"), "metastasis", extra)
        yield Match(FINDING, *match.span(cancer), "cancer", extra)
