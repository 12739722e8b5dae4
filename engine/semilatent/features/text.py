"""Words of captions and tags: English Snowball stems, without stop words or rare words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache

import numpy as np
import Stemmer

RECIPE_VERSION = 1
MAX_WORDS = 20_000

_TEXTS_PER_COUNT = 50  # A word must occur once in 50 texts, twice in 100, and 3 times in more.
_MIN_COUNT = 3

# scikit-learn's list of stop words holds some that name things in pictures and sounds.
_MEANINGFUL = "back bill bottom call cry empty fire front full mill side system thick thin top"


class Vocabulary:
    """`names[word]` is the word as people most often wrote it."""

    def __init__(self, stems: Sequence[str], names: Sequence[str]) -> None:
        self.names = list(names)
        self._numbers = {stem: number for number, stem in enumerate(stems)}

    @classmethod
    def fit(cls, texts: Iterable[str]) -> "Vocabulary":
        """Learn the words, commonest first. Small collections keep their rare words."""
        written: Counter[str] = Counter()
        n_texts = 0
        for text in filter(None, texts):
            written.update(match[0] for match in _tokens(text))
            n_texts += 1
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for token, count in sorted(written.items()):
            word = _folded(token)
            if word not in _stop_words() and not word.isdigit():
                spellings[_stem(token)][unicodedata.normalize("NFC", token.lower())] += count
        ranked = sorted(spellings, key=lambda stem: (-spellings[stem].total(), stem))[:MAX_WORDS]
        needed = min(_MIN_COUNT, 1 + n_texts // _TEXTS_PER_COUNT)
        stems = [stem for stem in ranked if spellings[stem].total() >= needed] or ranked
        return cls(stems, [spellings[stem].most_common(1)[0][0] for stem in stems])

    @property
    def n_words(self) -> int:
        return len(self.names)

    def encode(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The known words in order, (n,), and the characters that each spans, (n, 2)."""
        found = [
            (self._numbers[stem], *match.span())
            for match in _tokens(text)
            if (stem := _stem(match[0])) in self._numbers and _folded(match[0]) not in _stop_words()
        ]
        table = np.array(found, np.int32).reshape(-1, 3)
        return table[:, 0], table[:, 1:]

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `from_arrays` needs."""
        return {
            "recipe": np.array(RECIPE_VERSION),
            "stems": np.array(list(self._numbers), str),
            "names": np.array(self.names, str),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Vocabulary":
        return cls(arrays["stems"].tolist(), arrays["names"].tolist())


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _token_pattern().finditer(text) if len(match[0]) <= 80)


@cache
def _token_pattern() -> re.Pattern[str]:
    """Letters, digits and their accents, joined by underscores or apostrophes."""
    marks = "".join(c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c)[0] == "M")
    run = rf"[^\W_](?:[^\W_]|[{marks}])*"
    return re.compile(rf"{run}(?:(?:_+|['’]){run})*")


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    function_words = ENGLISH_STOP_WORDS - set(_MEANINGFUL.split())
    return function_words | {"did", "does", "doing", "having", "just", "ca", "wo", "s", "t"}


@lru_cache(1 << 16)
def _folded(token: str) -> str:
    """One form for every case and Unicode form, without a clitic such as 's or n't."""
    word = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", token).casefold())
    return re.sub(r"(n't|'(s|d|m|re|ve|ll))$", "", word.replace("’", "'"))


@lru_cache(1 << 16)
def _stem(token: str) -> str:
    return Stemmer.Stemmer("english", 0).stemWord(_folded(token))  # Not shared between threads.
