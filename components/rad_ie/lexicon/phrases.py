"""Longest-match lookup of phrases in a list of words."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any, Generic, TypeVar

from rad_ie.words import split_words

T = TypeVar("T")
_END = ""


class Phrases(Generic[T]):
    """A trie of words. A hyphen between two words of a phrase is optional."""

    def __init__(self, entries: Iterable[tuple[str, T]] = ()) -> None:
        self._root: dict[str, Any] = {}
        for phrase, value in entries:
            self.add(phrase, value)

    def add(self, phrase: str, value: T) -> None:
        node = self._root
        for position, word in enumerate(split_words(phrase)):
            if word != "-" or not position:
                node = node.setdefault(word, {})
        node[_END] = value

    def find(self, words: Sequence[str]) -> list[tuple[int, int, T]]:
        """Return (first, last, value) for the leftmost longest matches, which never overlap."""
        root, found, free, length = self._root, [], 0, len(words)
        for first in compress(count(), map(root.__contains__, words)):
            if first < free:
                continue
            node, index, match = root[words[first]], first + 1, None
            while node is not None:
                if _END in node:
                    match = (first, index, node[_END])
                if index + 1 < length and words[index] == "-":
                    index += 1
                node = node.get(words[index]) if index < length else None
                index += 1
            if match:
                found.append(match)
                free = match[1]
        return found

    def values(self, words: Sequence[str]) -> list[T]:
        return [value for _, _, value in self.find(words)]
