"""The languages of text: their stemmers and stop words, and which one a collection is in."""

from collections.abc import Mapping
from functools import cache

import Stemmer
import stop_words as stop_word_lists

from semilatent.errors import SemilatentError
from semilatent.features.tokens import folded

ENGLISH = "english"
NO_LANGUAGE = "none"  # No stemming and no stop words

_STEMMED = frozenset(name for name in Stemmer.algorithms() if "porter" not in name)
_CODES: dict[str, str] = stop_word_lists.LANGUAGE_MAPPING
LANGUAGES = (*sorted(_STEMMED | {*_CODES.values(), "thai"}), NO_LANGUAGE)

# The published lists hold some words that name things in pictures and sounds.
_MEANINGFUL = {
    ENGLISH: "back bill bottom call cry empty fire front full mill side system thick thin top",
    "chinese": "人 小",
    "french": "dos personne personnes pièce voie",
    "italian": "gente lavoro persone",
    "russian": "день люди человек",
    "spanish": "trabajo vía",
}
_LEAST_SHARE, _LEAST_KINDS = 0.1, 5  # Of stop words, in running text of their language


def chosen_language(name: str) -> str:
    """A language from its English name or its code, such as `de` or `pt-BR`."""
    typed = name.strip().lower()
    language = _CODES.get(typed.replace("_", "-").split("-")[0], typed)
    if language not in LANGUAGES:
        raise SemilatentError(
            f"There is no language {name!r}. Choose from: {', '.join(LANGUAGES)}."
        )
    return language


@cache
def stop_words(language: str) -> frozenset[str]:
    listed: set[str] = set()
    if language == ENGLISH:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        listed = {*ENGLISH_STOP_WORDS, "did", "does", "doing", "having", "just"}
        listed |= {"ca", "wo", "s", "t"}  # What is left of "can't" and the like
    elif language in _CODES.values():
        listed = {folded(word, language) for word in stop_word_lists.get_stop_words(language)}
    return frozenset(listed - set(_MEANINGFUL.get(language, "").split()))


def stem(word: str, language: str) -> str:
    if language not in _STEMMED:
        return word
    return Stemmer.Stemmer(language, 0).stemWord(word) or word  # Not shared between threads.


def likely_language(counts: Mapping[str, int]) -> str:
    """The language whose stop words are commonest among these words. Bare tags count as English."""
    total = sum(counts.values())

    def share(language: str) -> float:
        found = [counts[word] for word in stop_words(language) if word in counts]
        return sum(found) / total if len(found) >= _LEAST_KINDS else 0.0

    best = max(LANGUAGES, key=share)
    return best if share(best) > max(_LEAST_SHARE, 1.5 * share(ENGLISH)) else ENGLISH
