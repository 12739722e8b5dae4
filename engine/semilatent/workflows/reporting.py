"""A run as one web page that opens offline."""

import base64
import hashlib
from datetime import UTC, datetime
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.figures.style import KINDS, modality_look
from semilatent.progress import Progress, silent
from semilatent.storage.run import Run
from semilatent.workflows.browsing import ranked_surprises
from semilatent.workflows.exporting import writing
from semilatent.workflows.item_facts import has_media_words
from semilatent.workflows.listings import association_table
from semilatent.workflows.reporting_media import Media
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.word_media import N_WORDS

MEDIA_BYTES = 16_000_000
MOST_CARDS, MOST_ROWS = 48, 300  # Topics shown with their media; rows in any table
_TOP_ITEMS, _TOP_WORDS, _SURPRISES, _CLASSES, _MISTAKES = 6, 8, 12, 24, 20
_FILMS = 2  # Of a topic's top items, those that move: each has to be decoded
_RANKS = {"meaningful": 0, "mixed": 1, None: 2, "junk": 3}
_METRICS = {
    "accuracy": ("Classes right", "From the media alone"),
    "accuracy_with_text": ("Classes right, with text", "From the media and the text"),
    "accuracy_topics_only": ("Classes right, topics only", "Without the kernel machine"),
    "attribute_auc": ("Attributes detected", "Mean AUC: 50% is chance"),
    "zero_shot_accuracy": ("Unseen classes right", "Zero-shot, the mean over classes"),
    "annotation_f5": ("Words suggested", "F-measure of the top five"),
    "annotation_f5_topics_only": ("Words suggested, topics only", "Without the kernel machine"),
    "text_perplexity": ("Text perplexity", "Lower is better"),
}

Fields = dict[str, Any]


def write_report(
    run: Run | str | PathLike[str], destination: str | PathLike[str], progress: Progress = silent
) -> Path:
    run = Run.of(run)
    path = Path(destination).expanduser().resolve()
    if path.suffix.lower() not in (".html", ".htm"):
        raise SemilatentError(f"A report is a web page: {path.name} needs to end in .html.")
    with writing(run.collection, path) as temporary:
        temporary.write_bytes(report_bytes(run, progress))
    return path


def report_bytes(run: Run, progress: Progress = silent, media_bytes: int = MEDIA_BYTES) -> bytes:
    """The page itself, for a download."""
    pages = Environment(
        loader=PackageLoader("semilatent.workflows", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = pages.get_template("play.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    report = _Report(run, Media(run, media_bytes))
    page = pages.get_template("page.html").render(
        run=run,
        made=datetime.now(UTC),
        kinds=KINDS,
        look=modality_look,
        script=script,
        digest=digest,
        n_words=N_WORDS,
        media=report.media,
        metrics=report.metrics(),
        confusion=report.confusion(),
        association=report.association(),
        **report.surprises(),
        **report.topics(progress),
    )
    return page.encode(errors="replace")


class _Report:
    def __init__(self, run: Run, media: Media) -> None:
        self.run, self.media = run, media
        self.now = reviewed(run)
        self.names, self.classes = self.now.names, self.now.classes
        self.reviews = {topic.id: self.now.review(topic) for topic in run.topics}
        self.words = {name: run.collection.word_names(name) for name in run.modalities}

    def metrics(self) -> list[tuple[str, ...]]:
        return [
            (f"{value:,.1f}" if "perplexity" in key else f"{value:.1%}", *named)
            for key, value in self.run.metrics.items()
            if value is not None
            for named in [_METRICS.get(key, (key.replace("_", " ").capitalize(), ""))]
        ]

    def confusion(self) -> Fields | None:
        """The whole table for a few classes, and for any number the commonest mistakes."""
        summary = self.run.summary
        counts = np.array(summary.confusion)
        if not counts.any():
            return None
        names = [self.classes.get(name, name) for name in summary.confusion_classes]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        wrong = counts - np.diag(counts.diagonal())
        worst = np.unravel_index(
            np.argsort(-wrong, axis=None, kind="stable")[:_MISTAKES], wrong.shape
        )
        mistakes = [
            (names[given], names[guess], wrong[given, guess], shares[given, guess])
            for given, guess in zip(*worst, strict=True)
            if wrong[given, guess]
        ]
        fits = len(names) <= _CLASSES
        mistakes = mistakes[: max(5, len(names) + 1)]
        return {"names": names * fits, "counts": counts, "shares": shares, "mistakes": mistakes}

    def association(self) -> list[tuple[str, list[float]]]:
        table = association_table(self.run).rename(index=self.now.attributes)
        order = np.argsort(-table.max(axis=1).to_numpy(), kind="stable")[:MOST_ROWS]
        return [(name, values) for name, *values in table.iloc[order].itertuples()]

    def _item(self, item_id: str, with_sound: bool, with_film: bool) -> Fields:
        row = self.run.row_of(item_id)
        given, guess = (self.run.items[name].iat[row] for name in ("class", "predicted"))
        return {
            "id": item_id,
            "given": self.classes.get(given, given),
            "predicted": self.classes.get(guess, guess),
            "probability": self.run.items["probability"].iat[row],
            "text": self.run.collection.items["text"].iat[row],
            "poster": self.media.poster(item_id),
            "sound": self.media.clip(item_id) if with_sound or with_film else None,
            "film": self.media.film(item_id) if with_film else None,
        }

    def surprises(self) -> Fields:
        def shown(row: int) -> Fields:
            reasons = [phrase for _, phrase in self.now.reasons(row)]
            return self._item(self.run.items["id"].iat[row], True, True) | {"reasons": reasons}

        odd, wrong = (table.index[:_SURPRISES] for table in ranked_surprises(self.run))
        return {"surprises": list(map(shown, odd)), "wrong": list(map(shown, wrong))}

    def topics(self, progress: Progress) -> Fields:
        """Reviewed topics come first, and the kinds take turns for the cards and their media."""

        def rank(topic: Topic) -> tuple[int, bool, float]:
            review = self.reviews[topic.id]
            return _RANKS[review.verdict], not review.name, -topic.share

        listed = sorted(
            (one for one in self.run.topics if not self.reviews[one.id].hidden), key=rank
        )
        own = [one for one in listed if not self.reviews[one.id].merged_into]
        by_kind = ([one for one in own if one.kind == kind] for kind in reversed(KINDS))
        turns = filter(None, chain.from_iterable(zip_longest(*by_kind)))
        chosen = sorted(turns, key=lambda topic: rank(topic)[:2])[:MOST_CARDS]
        cards = {}
        for done, topic in enumerate(chosen):
            progress("Gathering pictures and sounds", done, len(chosen))
            cards[topic.id] = self._card(topic)
        others = [one for one in listed if one.id not in cards]
        return {
            "cards": list(cards.values()),
            "others": others[:MOST_ROWS],
            "n_unlisted": len(others[MOST_ROWS:]),
            "n_hidden": len(self.run.topics) - len(listed),
            "names": self.names,
            "reviews": self.reviews,
        }

    def _card(self, topic: Topic) -> Fields:
        run = self.run
        is_heard = "mfcc" in topic.modalities
        top = enumerate(run.top_items(topic, _TOP_ITEMS))
        items = [self._item(item_id, is_heard, place < _FILMS) for place, item_id in top]
        words = [self._words(topic, modality) for modality in topic.modalities]
        return {"topic": topic, "top_items": items, "words": words}

    def _words(self, topic: Topic, modality: str) -> Fields:
        """A sheet of real examples where there is one, and else each word with a bar."""
        run, names = self.run, self.words[modality]
        is_media = has_media_words(run.collection, modality)
        top = run.top_words(topic, modality, _TOP_WORDS)
        weights = run.model.topics[modality].word_topics[top, topic.rows[modality]]
        labels = [f"word {word}" if names is None else names[word] for word in top]
        return {
            "modality": modality,
            "sheet": self.media.sheet(topic, modality) if is_media else None,
            "bars": list(zip(labels, weights / weights.max(initial=1e-30), strict=True)),
        }
