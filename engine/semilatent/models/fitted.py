"""A trained model as plain arrays, apart from the estimator that made it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from semilatent.cluster import is_on_cluster, spread
from semilatent.inference.corpus import Matrix, Source, is_present, joined, row_blocks, row_totals
from semilatent.inference.priors import TopicLayout
from semilatent.inference.streaming import TASK_ROWS
from semilatent.inference.switch import TextPriors, read_text
from semilatent.models.annotator import Annotator
from semilatent.models.class_space import ClassSpace
from semilatent.models.heads import TOPICS, Answers, Heads
from semilatent.models.modalities import TEXT, in_memory, media_of, rows_of
from semilatent.models.topics import Topics, as_shares, open_shares, rescaled
from semilatent.parallel import ordered_map

MOST_WITH_WORDS = 20_000


@dataclass(frozen=True)
class Reading:
    """What a model makes of some items."""

    shares: dict[str, np.ndarray]  # modality: (n_items, n_topics); zeros where it is missing
    answers: Answers

    def __getitem__(self, rows: np.ndarray | slice) -> "Reading":
        return Reading(rows_of(self.shares, rows), self.answers[rows])

    @staticmethod
    def assembled(n_items: int, parts: Iterable[tuple[np.ndarray, "Reading"]]) -> "Reading":
        """From (rows, their reading) parts. Many items' scores for words of text are not kept."""
        tables: dict[str, np.ndarray] = {}
        for rows, part in parts:
            named = part.shares | {f"+{key}": table for key, table in vars(part.answers).items()}
            if n_items > MOST_WITH_WORDS:
                named["+words"] = named["+words"][:, :0]
            if not tables:  # a table that stands under two names is held once
                room = {id(t): np.empty((n_items, t.shape[1]), np.float32) for t in named.values()}
                tables = {name: room[id(table)] for name, table in named.items()}
            for name, table in named.items():
                tables[name][rows] = table
        answers = Answers(*(tables.pop(f"+{one.name}") for one in fields(Answers)))
        return Reading(tables, answers)


@dataclass(frozen=True)
class Fitted:
    """M2LATM, in which each modality has proportions of its own."""

    layout: TopicLayout
    widths: dict[str, int]  # of every key of X
    topics: dict[str, Topics]
    heads: Heads | None = None  # None for plain LDA
    annotator: Annotator | None = None  # None unless there is text beside the media
    space: ClassSpace | None = field(default=None, kw_only=True)  # None for plain LDA

    def shares(self, counts: Mapping[str, Matrix]) -> dict[str, np.ndarray]:
        return {name: topics.shares(counts[name]) for name, topics in self.topics.items()}

    def read(self, counts: Mapping[str, Source]) -> Reading:
        rows = np.arange(next(iter(counts.values())).shape[0])
        if len(rows) <= TASK_ROWS and not is_on_cluster():
            return self._read((counts, None))
        return Reading.assembled(len(rows), self.read_in_parts(counts, rows))

    def read_in_parts(
        self,
        counts: Mapping[str, Source],
        rows: np.ndarray,
        shares: dict[str, np.ndarray] | None = None,
    ) -> Iterator[tuple[np.ndarray, Reading]]:
        """Some of the rows at a time, with their reading. `shares` spares inferring those."""
        parts = [rows[block] for block in row_blocks(len(rows), TASK_ROWS) if len(rows)]
        tasks = ((rows_of(counts, part), shares and rows_of(shares, part)) for part in parts)
        return zip(parts, spread(self._read, tasks, ordered_map if parts[1:] else map), strict=True)

    def _read(self, task: tuple[Mapping[str, Source], dict[str, np.ndarray] | None]) -> Reading:
        counts = in_memory(task[0])
        shares = task[1] or self.shares(counts)
        if self.heads is None:
            return Reading(shares, Answers.none(len(next(iter(shares.values())))))
        return Reading(shares, self.heads(counts, shares))

    def places(self, counts: Mapping[str, Source]) -> np.ndarray:
        """(n_items, n_axes) in the space where new classes are found."""
        assert self.heads is not None and self.space is not None
        return self.space.places(self.heads.kernel_experts, counts)

    def visual(self, shares: dict[str, np.ndarray]) -> np.ndarray:
        """(n_items, n_visual) the media's topic shares, to which words of text are tied."""
        assert self.heads is not None
        weights = self.heads.profiles[TOPICS].weights
        return as_shares(np.hstack([weight * shares[name] for name, weight in weights.items()]))

    def annotate(self, reading: Reading, topics_only: bool = False) -> np.ndarray:
        """(n_items, n_text_words) probabilities, from the media alone."""
        assert self.annotator is not None
        return self.annotator(self.visual(reading.shares), reading.answers, topics_only)


VISUAL, BOTH = "+visual", "+both"


@dataclass(frozen=True)
class FittedJointly(Fitted):
    """DAC_mmst, in which all media share an item's proportions, and text adds non-visual topics.

    The shares of text are the mixing weights of `inference.switch`. Two further keys hold VISUAL,
    the shares of all media together, and BOTH: each visual topic's share of the item's visual
    words of media and of text (Eq. 13), then each non-visual topic's share of its text.
    """

    text_priors: TextPriors | None = None
    sticks: np.ndarray | None = None  # (n_visual,) the corpus-level weights π

    def shares(self, counts: Mapping[str, Matrix]) -> dict[str, np.ndarray]:
        media = {name: self.topics[name] for name in media_of(self.topics)}
        together, _ = joined([rescaled(counts[name], one.length) for name, one in media.items()])
        word_topics = np.vstack([one.word_topics for one in media.values()])
        prior = next(iter(media.values())).prior
        return self.spread(open_shares(together, word_topics, prior), counts)

    def spread(self, visual: np.ndarray, counts: Mapping[str, Matrix]) -> dict[str, np.ndarray]:
        """Every modality's shares, given the visual ones."""
        media, n_visual = media_of(self.topics), visual.shape[1]
        shares, both = dict.fromkeys(media, visual), visual
        if self.text_priors is not None:
            word_topics = self.topics[TEXT].word_topics
            shares[TEXT], words = read_text(counts[TEXT], visual, word_topics, self.text_priors)
            regions = sum(row_totals(rescaled(counts[m], self.topics[m].length)) for m in media)
            seen = as_shares(visual * np.reshape(regions, (-1, 1)) + words[:, :n_visual])
            both = np.hstack([seen, words[:, n_visual:] / (words.sum(axis=1, keepdims=True) + 1)])
        present = {
            name: table * is_present(counts[name])[:, None] for name, table in shares.items()
        }
        return present | {VISUAL: visual, BOTH: both}

    def visual(self, shares: dict[str, np.ndarray]) -> np.ndarray:
        return shares[VISUAL]
