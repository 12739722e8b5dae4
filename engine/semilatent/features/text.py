"""Words of captions and tags: Snowball stems, without stop words or rare words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from semilatent.features.languages import ENGLISH, likely_language, stem, stop_words
from semilatent.features.tokens import folded, lowered, tokens

RECIPE_VERSION = 1
MAX_WORDS = 20_000

_TEXTS_PER_COUNT = 50  # A word must occur once in 50 texts, twice in 100, and 3 times in more.
_MIN_COUNT = 3
_JUDGED_TEXTS = 2000  # Enough to tell the language


class Vocabulary:
    """`names[word]` is the word as people most often wrote it."""

    def __init__(
        self, stems: Sequence[str], names: Sequence[str], language: str, stops: Iterable[str]
    ) -> None:
        self.names, self.language = list(names), language
        self._numbers = {stem: number for number, stem in enumerate(stems)}
        self._stops = frozenset(stops)

    @classmethod
    def fit(cls, texts: Iterable[str], language: str | None = None) -> "Vocabulary":
        """Learn the words, commonest first. Small collections keep their rare words."""
        filled = list(filter(None, texts))
        language = language or language_of(filled)
        written = Counter(token for text in filled for token, _, _ in tokens(text, language))
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for token, count in sorted(written.items()):
            word = folded(token, language)
            if word not in stop_words(language) and not word.isdigit():
                spellings[_stem(token, language)][lowered(token, language)] += count
        ranked = sorted(spellings, key=lambda stem: (-spellings[stem].total(), stem))[:MAX_WORDS]
        needed = min(_MIN_COUNT, 1 + len(filled) // _TEXTS_PER_COUNT)
        stems = [stem for stem in ranked if spellings[stem].total() >= needed] or ranked
        names = [spellings[stem].most_common(1)[0][0] for stem in stems]
        return cls(stems, names, language, stop_words(language))

    @property
    def n_words(self) -> int:
        return len(self.names)

    def _knows(self, token: str) -> bool:
        return _stem(token, self.language) in self._numbers

    def encode(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The known words in order, (n,), and the characters that each spans, (n, 2)."""
        found = [
            (number, start, end)
            for token, start, end in tokens(text, self.language, self._knows)
            if (number := self._numbers.get(_stem(token, self.language))) is not None
            and folded(token, self.language) not in self._stops
        ]
        table = np.array(found, np.int32).reshape(-1, 3)
        return table[:, 0], table[:, 1:]

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `from_arrays` needs, so that a later list of stop words changes nothing."""
        return {
            "recipe": np.array(RECIPE_VERSION),
            "stems": np.array(list(self._numbers), str),
            "names": np.array(self.names, str),
            "language": np.array(self.language),
            "stops": np.array(sorted(self._stops), str),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Vocabulary":
        language = str(arrays.get("language", ENGLISH))
        stops = arrays["stops"].tolist() if "stops" in arrays else stop_words(language)
        return cls(arrays["stems"].tolist(), arrays["names"].tolist(), language, stops)


def language_of(texts: Sequence[str]) -> str:
    """The language that these texts are read in when none is set. Their order does not matter."""
    judged = sorted(texts)[:: 1 + len(texts) // _JUDGED_TEXTS]
    found = (token for text in judged for token, _, _ in tokens(text[:1000], ENGLISH))
    return likely_language(Counter(folded(token, ENGLISH) for token in found))


@lru_cache(1 << 16)
def _stem(token: str, language: str) -> str:
    return stem(folded(token, language), language)
