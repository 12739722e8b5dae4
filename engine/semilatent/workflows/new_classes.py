"""New classes from a description, examples or both: finding their items, and accepting them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from semilatent.analysis.match_reasons import Reason, attribute_reasons, topic_reasons
from semilatent.errors import SemilatentError
from semilatent.models import shots
from semilatent.progress import Progress, silent
from semilatent.storage.names import fold
from semilatent.storage.review_draft import checked_name
from semilatent.storage.run import Run
from semilatent.workflows.carrying import topic_names
from semilatent.workflows.ontology import resolve
from semilatent.workflows.placing import Placed, own_items, shot_features, source_items, space_of
from semilatent.workflows.reviewing import Reviewer, Saved, current_names
from semilatent.workflows.run_context import is_discovered

KNOWN, NOTHING = -1, -2  # in place of a new class's number
_TYPICAL = 20  # the best fits, which stand for a class when its matches are explained


@dataclass(frozen=True)
class NewClass:
    name: str
    attributes: Mapping[str, float] = field(default_factory=dict)  # 1, 0 or between
    examples: Sequence[str] = ()  # ids in the collection
    outside: np.ndarray | None = None  # the `Placed.places` of examples from elsewhere
    outside_features: Sequence[np.ndarray] = ()  # their `shot_features`, to tell classes apart


@dataclass(frozen=True)
class Matches:
    run: Run
    classes: Sequence[NewClass]
    items: Placed
    prototypes: np.ndarray  # (n_classes, n_attributes)
    rows: np.ndarray  # the judged ones among `items`, the best fit first
    verdicts: np.ndarray  # for each of `rows`: the number of a new class, KNOWN or NOTHING
    fits: np.ndarray  # for each of `rows`: its fit to that class, or else to the nearest new one

    def places_of(self, verdict: int) -> np.ndarray:
        """Positions in `rows`."""
        return np.flatnonzero(self.verdicts == verdict)

    def ids(self, places: np.ndarray) -> list[str]:
        return self.items.ids[self.rows[places]].tolist()

    def known_classes(self, places: np.ndarray) -> list[str | None]:
        """The likeliest of the run's own classes, as they are now called."""
        names = list(current_names(self.run, "class").values())
        chances = self.items.classes[self.rows[places]]
        return [names[one.argmax()] if names else None for one in chances]

    def reasons(self, number: int, places: np.ndarray) -> list[list[Reason]]:
        """For each, the attributes and discovered topics behind its fit to a new class."""
        run, items, named = self.run, self.items, topic_names(self.run)
        rows, typical = self.rows[places], self.rows[self.places_of(number)[:_TYPICAL]]
        of_attributes = attribute_reasons(
            items.attributes[rows],
            items.attributes[typical],
            space_of(run).attribute_means,
            self.prototypes[number],
            list(current_names(run, "attribute").values()),
        )
        topics = [named[topic.id] if is_discovered(topic) else None for topic in run.topics]
        weights = items.weights[rows], items.weights[typical], run.findings.weights
        pairs = zip(of_attributes, topic_reasons(*weights, topics), strict=True)
        return [first + second for first, second in pairs]

    def listing(self) -> list[dict[str, Any]]:
        """Each item's new class or known class; it has neither if it fits nothing."""
        everything = np.arange(len(self.rows))
        reasons: dict[int, list[Reason]] = {}
        for number in range(len(self.classes)):
            places = self.places_of(number)
            reasons |= zip(places.tolist(), self.reasons(number, places), strict=True)
        columns = self.ids(everything), self.verdicts, self.fits, self.known_classes(everything)
        return [
            {
                "id": item_id,
                "class": self.classes[verdict].name if verdict >= 0 else None,
                "fit": float(fit),
                "known_class": known if verdict == KNOWN else None,
                "reasons": [one.words for one in reasons.get(place, [])],
            }
            for place, (item_id, verdict, fit, known) in enumerate(zip(*columns, strict=True))
        ]


def describable(run: Run) -> dict[str, int]:
    """The attributes that the run detects, as they are now called, each with its column."""
    names = enumerate(current_names(run, "attribute").values())
    return {name: column for column, name in names if name is not None}


def current_classes(run: Run) -> np.ndarray:
    """(n_items,) the present labels of the run's items in its target, None for unknown."""
    return run.collection.column(run.summary.settings.target)[: len(run.items)]


def match_classes(
    run: Run | str | PathLike[str],
    classes: Sequence[NewClass],
    source: str | PathLike[str] | None = None,
    *,
    only_new: bool = False,
    progress: Progress = silent,
) -> Matches:
    """Judge a source's items, or else those of the collection that have no class of the run's.

    With `only_new`, every item is taken to be of one of the new classes. Nothing is written.
    """
    run = Run.of(run)
    if source is not None:
        items = source_items(run, source, progress)
        return match_items(run, classes, items, items.has_media, only_new)
    known = set(current_names(run, "class").values()) - {None}
    asked = ~pd.Series(current_classes(run), dtype=object).isin(known).to_numpy()
    return match_items(run, classes, own_items(run), asked, only_new)


def match_items(
    run: Run, classes: Sequence[NewClass], items: Placed, asked: np.ndarray, only_new: bool = False
) -> Matches:
    """Judge the items of a mask, but for the examples and any without media."""
    if not classes:
        raise SemilatentError("Describe at least one class, or give examples of one.")
    space, own, asked = space_of(run), own_items(run), asked & items.has_media
    prototypes = np.array([_prototype(run, one) for one in classes])
    examples = [_examples(own, one) for one in classes]
    if items is own:
        asked[own.rows_of([item_id for one in classes for item_id in one.examples])] = False
    centres, rows = shots.with_examples(space, prototypes, examples), np.flatnonzero(asked)
    given = items.places, items.attributes, items.familiarity
    fits = shots.fits(space, *given, centres, prototypes)[rows]
    best = fits.argmax(axis=1)
    if len(classes) > 1 and len(rows) and all(map(_is_only_shown, classes)):
        could_match = np.flatnonzero(only_new | (fits.max(axis=1) >= shots.FITS_FROM))
        best[could_match] = _nearest_shown(run, classes, items, rows[could_match])
    elif only_new and len(rows):
        batch = items.places[rows], items.attributes[rows]
        best = shots.batch_scores(space, *batch, centres, prototypes).argmax(axis=1)
    fit = fits[np.arange(len(rows)), best]
    verdicts = np.where(only_new | (fit >= shots.FITS_FROM), best, unmatched(run, items)[rows])
    order = np.argsort(-fit)
    return Matches(run, classes, items, prototypes, rows[order], verdicts[order], fit[order])


def _is_only_shown(new: NewClass) -> bool:
    return not new.attributes and bool(len(new.examples) or len(new.outside_features))


def _nearest_shown(
    run: Run, classes: Sequence[NewClass], items: Placed, rows: np.ndarray
) -> list[int]:
    """Each row's class, as the estimators' `few_shot` gives it."""
    own = own_items(run)
    shown = [
        np.vstack([*shot_features(run, own, own.rows_of(one.examples)), *one.outside_features])
        for one in classes
    ]
    examples, numbers = np.vstack(shown), np.repeat(range(len(shown)), list(map(len, shown)))
    scores = (
        shots.example_scores(one, examples, numbers) for one in shot_features(run, items, rows)
    )
    return [number for block in scores for number in block.argmax(axis=1).tolist()]


def unmatched(run: Run, items: Placed) -> np.ndarray:
    """(n_items,) KNOWN or NOTHING: the verdict on each, if it is of no new class."""
    least = shots.FAMILIAR_FROM * space_of(run).usual_likeness
    return np.where(items.familiarity > least, KNOWN, NOTHING)


def least_familiar(run: Run, asked: np.ndarray) -> np.ndarray:
    """Rows of the run's items in a mask, those least like any known class first."""
    items = own_items(run)
    rows = np.flatnonzero(asked & items.has_media)
    return rows[np.argsort(items.familiarity[rows])]


def _prototype(run: Run, new: NewClass) -> np.ndarray:
    columns = describable(run)
    resolve(new.attributes, list(columns), "learned attribute")
    folded = {fold(name): column for name, column in columns.items()}
    prototype = np.full(len(run.summary.attributes), np.nan, np.float32)
    for name, value in new.attributes.items():
        if not (isinstance(value, int | float | np.number | np.bool_) and 0 <= value <= 1):
            raise SemilatentError(f"{name!r} must be from 0 (no) to 1 (yes), not {value!r}.")
        prototype[folded[fold(name)]] = value
    return prototype


def _examples(own: Placed, new: NewClass) -> np.ndarray:
    places = own.places[own.rows_of(new.examples)]
    places = places if new.outside is None else np.vstack([places, new.outside])
    if not (len(places) or new.attributes):
        raise SemilatentError(f"{new.name!r} needs an example, or an attribute that the run knows.")
    return places


def accept(reviewer: Reviewer, run: Run, name: str, ids: Iterable[str]) -> Saved:
    """Give items a class, which is added if new. The labels are marked as the run's suggestion."""
    name, ids = checked_name(name, "The class's name"), list(ids)
    collection, target = reviewer.collection, run.summary.settings.target
    if len(collection.rows_of(ids)) and collection.column_name(target) == "class":
        with collection.ledger() as ledger:
            exists = ledger.ontology.current[ledger.ontology.find("class", name)]
        if not exists:
            reviewer.add_class(name)
    return reviewer.set_class(ids, name, target=target, suggested_by=run.name)


def accept_matches(reviewer: Reviewer, found: Matches) -> dict[str, int]:
    """Accept every match and example that has no class yet. Returns each class's count."""
    run, counts = found.run, {}
    if found.items is not own_items(run):
        raise SemilatentError("Only items of the collection can be accepted: import them first.")
    for number, new in enumerate(found.classes):
        free = set(found.items.ids[pd.isna(current_classes(run))])
        ids = [one for one in (*new.examples, *found.ids(found.places_of(number))) if one in free]
        if ids:
            accept(reviewer, run, new.name, ids)
        counts[new.name] = len(ids)
    return counts
