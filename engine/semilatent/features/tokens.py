"""Cutting text into words, also in scripts that are written without spaces."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

import regex

Token = tuple[str, int, int]  # As written, and where it starts and ends

_LONGEST = 80  # Characters in a word
_RUN = r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]|[\u200c\u200d](?=\p{L}))*"
_WORD = regex.compile(rf"{_RUN}(?:(?:_+|['’]){_RUN})*")
_ELIDED = regex.compile(r"\p{L}{1,6}['’]")
_ELIDING = ("catalan", "french", "italian")

_KATAKANA = r"\p{Katakana}ーｰﾞﾟ"
_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = regex.compile(rf"[\p{{Han}}\p{{Hiragana}}{_KATAKANA}{_ALPHABETS}]")
_SCRIPT = regex.compile(
    r"(?P<han>[\p{Han}][\p{Han}\p{M}]*)"
    r"|(?P<hiragana>\p{Hiragana}[\p{Hiragana}ー\p{M}]*)"
    rf"|(?P<alphabet>[{_ALPHABETS}]+)"
    rf"|[{_KATAKANA}][{_KATAKANA}\p{{M}}]*"
    rf"|[^\p{{Han}}\p{{Hiragana}}{_KATAKANA}{_ALPHABETS}]+"
)
_GRAM_SIZES = {"han": (1, 2), "hiragana": (2,), "alphabet": (3,)}  # In letters with their marks
_LONGEST_TAG = {"han": 6, "hiragana": 6, "alphabet": 12}
_LETTER = regex.compile(r"\X")
_SENTENCE = regex.compile(r"[。，！？.!?]")


def tokens(
    text: str, language: str, is_known: Callable[[str], bool] = lambda _: False
) -> Iterator[Token]:
    """The words in order. Text without spaces, unless it is a known word, gives n-grams."""
    words = list(_WORD.finditer(text))
    is_unspaced = not text.isascii() and _UNSPACED.search(text) is not None
    is_cut = is_unspaced and not _is_tag_list(text, [word[0] for word in words])
    for match in words:
        word, (start, end) = match[0], match.span()
        if is_cut and "_" not in word and _UNSPACED.search(word) and not is_known(word):
            yield from _grams(text, start, end)
        elif len(word) <= _LONGEST:
            elided = _ELIDED.match(word) if language in _ELIDING else None
            start += elided.end() if elided else 0
            yield text[start:end], start, end


def _is_tag_list(text: str, words: list[str]) -> bool:
    """Several short words, and no punctuation of sentences."""
    return len(words) > 1 and not _SENTENCE.search(text) and all(map(_is_short, words))


def _is_short(word: str) -> bool:
    runs = (run for run in _SCRIPT.finditer(word) if run.lastgroup)
    shares = (len(_LETTER.findall(run[0])) / _LONGEST_TAG[str(run.lastgroup)] for run in runs)
    return "_" in word or sum(shares) <= 1


def _grams(text: str, start: int, end: int) -> Iterator[Token]:
    """A run of Katakana or of a spaced script is one word. A lone Hiragana is a particle."""
    for run in _SCRIPT.finditer(text, start, end):
        if run.lastgroup is None:
            yield from [(run[0], *run.span())] * (len(run[0]) <= _LONGEST)
            continue
        edges = [run.start(), *(letter.end() for letter in _LETTER.finditer(text, *run.span()))]
        sizes = _GRAM_SIZES[run.lastgroup]
        if run.lastgroup == "alphabet":
            sizes = (min(sizes[0], len(edges) - 1),)
        for place, first in enumerate(edges):
            for last in (edges[place + size] for size in sizes if place + size < len(edges)):
                yield text[first:last], first, last


def lowered(token: str, language: str) -> str:
    """In lower case, as the language has it: Turkish keeps the two kinds of i apart."""
    token = unicodedata.normalize("NFC", token)
    return (token.replace("I", "ı").replace("İ", "i") if language == "turkish" else token).lower()


@lru_cache(1 << 16)
def folded(token: str, language: str) -> str:
    """One form for every case and Unicode form, in English without a clitic such as 's or n't."""
    word = lowered(unicodedata.normalize("NFKC", token), language).casefold()
    word = unicodedata.normalize("NFKC", word).replace("’", "'")
    return re.sub(r"(n't|'(s|d|m|re|ve|ll))$", "", word) if language == "english" else word
