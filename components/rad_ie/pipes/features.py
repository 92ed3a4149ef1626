"""Small whole numbers that describe entities to the classifier and the linker."""

from collections.abc import Sequence
from functools import lru_cache

from spacy.tokens import Doc

from rad_ie import places
from rad_ie.pipes.ner.tags import LABELS
from rad_ie.pipes.state import Entity, state
from rad_ie.vocabulary import ASSERTIONS, ORGANS, SIDES, SITES


class Codes(dict[str | None, int]):
    """Number the names from 1. Anything else is 0."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__((name, code) for code, name in enumerate(names, 1))

    def __missing__(self, name: str | None) -> int:
        return 0


LABEL = Codes((*LABELS, "MEASURE", "CLOCK", "DATE"))
ORGAN, SIDE, ASSERTION = Codes(ORGANS), Codes(SIDES), Codes(ASSERTIONS)
SECTION = Codes(
    (
        *("history", "past_history", "family_history", "present_illness", "comparison"),
        *("technique", "medications", "findings", "impression", "recommendation", "addendum"),
    )
)
_SITE = Codes(("middle", *SITES["breast"], *SITES["colon"]))


def atoms_of(entity: Entity) -> Sequence[str]:
    return (entity["value"] or ()) if entity["label"] == "LOCATION" else ()


def named_organ(entity: Entity) -> str | None:
    """The organ that a place's own words name. A node station alone counts as lymph nodes."""
    atoms = atoms_of(entity)
    if not atoms:
        return None
    return places.organ_of(atoms) or ("lymph_node" if places.station_of(atoms) else None)


@lru_cache(maxsize=10_000)
def place_bits(atoms: tuple[str, ...]) -> tuple[int, int, int]:
    """A place's sides, sites and organ, each as a set of bits."""
    parts = {atom.removeprefix("lobe_").removeprefix("segment_") for atom in atoms}
    sites = sum(1 << _SITE[part] for part in parts if part in _SITE)
    return 1 << SIDE[places.side_of(atoms)] >> 1, sites, 1 << ORGAN[places.organ_of(atoms)] >> 1


def section_of(doc: Doc, entity: Entity) -> dict:
    own = state(doc)
    return own["sections"][own["sentences"][entity["sentence"]]["section"]]


def log_bucket(number: int) -> int:
    return int(number).bit_length()
