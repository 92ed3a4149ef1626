"""Descriptors that a report denies: "no spiculation", "has not resolved"."""

from rad_ie import lexicon
from rad_ie.pipes.matcher.measures import before
from rad_ie.pipes.state import Entity
from rad_ie.vocabulary import DESCRIPTORS
from rad_ie.words import Words

_REACH = 80


def _is_denied(words: Words, descriptor: Entity) -> bool:
    if descriptor["value"] in lexicon.word_set("denying_values"):
        return False
    # The span may hold its own "not". That denies "resolved", but "not seen" means resolved.
    last = descriptor["last"] - 1
    is_vanishing = words.lower[last] in lexicon.word_set("vanishing")
    start = words.starts[last] if is_vanishing else descriptor["start"]
    return bool(before("denial_of_descriptor", words.folded, start, _REACH))


def mark_denied_descriptors(words: Words, entities: list[Entity]) -> set[int]:
    """Return the sentences in which something has not resolved."""
    denied = [e for e in entities if e["label"].lower() in DESCRIPTORS and _is_denied(words, e)]
    for descriptor in denied:
        descriptor["is_denied"] = True
    return {descriptor["sentence"] for descriptor in denied if descriptor["value"] == "resolved"}
