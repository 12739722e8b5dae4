"""Items found by their attributes, classes and topics together, or by an example."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from semilatent.analysis.neighbours import likeness
from semilatent.analysis.ranking import largest
from semilatent.errors import SemilatentError
from semilatent.storage.names import fold, tidy
from semilatent.storage.run import Run
from semilatent.workflows.carrying import current_reviews
from semilatent.workflows.run_context import Present, is_discovered

MOST_LETTERS = 2000
TOPIC_FROM = 0.95, 1 / 3  # an item has a topic from a third of its weight at that quantile
LABEL, DETECTOR, TOPIC = "label", "detector", "topic"

_LEADS = re.compile(
    r"(?P<no>(?:not|no|without|lacks|isn['’]t|doesn['’]t have|does not have)\s+|[-!]\s*)"
    r"|(?:has|have|with|is|are|and|but|a|an|the)\s+"
    r"|(?P<field>attribute|class|topic)(?:\s*:\s*|\s+)",
    re.IGNORECASE,
)
_GAPS = re.compile(r"\s*(?:[,;]|$)[\s,;]*|\s+(?=(?:and|but|not|no|with|without|has)\s)", re.I)


@dataclass(frozen=True)
class Condition:
    field: str  # "attribute", "class" or "topic"
    name: str  # as it is now called; for a topic, its id
    wanted: bool = True


def vocabulary(run: Run) -> dict[Condition, str]:
    """All that can be asked for, with the name that people know it by."""
    present, reviews = Present.of(run), current_reviews(run)
    classes = sorted({*present.classes, *present.class_chances().columns} - {None})
    found = {Condition("attribute", name): name for name in present.attribute_names}
    found |= {Condition("class", name): name for name in classes}
    for topic in filter(is_discovered, run.topics):
        review = reviews.get(topic.id)
        found[Condition("topic", topic.id)] = (review and review.name) or topic.name
    return found


def check_length(phrase: str) -> None:
    if len(phrase) > MOST_LETTERS:
        raise SemilatentError(f"A search can have at most {MOST_LETTERS} characters.")


def parse(run: Run, phrase: str) -> list[Condition]:
    """Read a phrase such as "has music, not outdoor, is parade, topic lanterns".

    Names are tried before grammar, the longest first, so "no entry" and "black and white" can be
    names. A name that two things share means the attribute, else the class: "topic" or "class"
    before it says otherwise.
    """
    check_length(phrase)
    names: dict[str, list[Condition]] = {}
    for condition, name in vocabulary(run).items():
        for spelling in {name, condition.name}:
            names.setdefault(fold(spelling), []).append(condition)
    conditions, rest = [], tidy(phrase).lstrip(",; ")
    while rest:
        condition, rest = _first_condition(rest, names)
        conditions.append(condition)
    return conditions


def _first_condition(text: str, names: dict[str, list[Condition]]) -> tuple[Condition, str]:
    wanted, field = True, None
    while True:
        gaps = list(_GAPS.finditer(text))
        for gap in reversed(gaps):
            name = text[: gap.start()]
            for one in names.get(fold(name)) or names.get(fold(name.strip("\"'“”.")), []):
                if field in (None, one.field):
                    return Condition(one.field, one.name, wanted), text[gap.end() :]
        if not (lead := _LEADS.match(text)):
            name = text[: gaps[0].start()]
            close = "".join(
                f" Did you mean {n!r}?" for n in get_close_matches(fold(name), names, 1)
            )
            what = field or "attribute, class or topic"
            raise SemilatentError(f"There is no {what} called {name!r}.{close}")
        wanted ^= bool(lead["no"])
        field, text = (lead["field"] or "").lower() or field, text[lead.end() :]


@dataclass(frozen=True)
class Hit:
    id: str
    row: int
    score: float  # the product of the conditions' chances: 1 where labels settle all of them
    sources: list[str]  # for each condition: LABEL, DETECTOR or TOPIC


@dataclass(frozen=True)
class Found:
    conditions: list[Condition]
    hits: list[Hit]  # the best few
    n_found: int  # in all
    n_labelled: int  # of those, the ones for which no detector had to guess


def find(run: Run, query: str | Sequence[Condition], count: int = 60) -> Found:
    """The items that meet every condition, those that labels settle first.

    A known label decides; only where it is unknown does the run's detector. An item with neither
    is not found, whichever way the question is put. Several wanted classes mean any of them.
    """
    conditions = parse(run, query) if isinstance(query, str) else list(query)
    present = Present.of(run)
    judged = [_judge(present, condition) for condition in conditions]
    factors = [
        chance if one.wanted else 1 - chance
        for one, (chance, _) in zip(conditions, judged, strict=True)
    ]
    either = [n for n, one in enumerate(conditions) if one.field == "class" and one.wanted]
    if either:
        rest = [factor for n, factor in enumerate(factors) if n not in either]
        factors = [*rest, np.max([factors[n] for n in either], axis=0)]
    table = np.array([np.ones(len(run.items)), *factors])
    meets, scores = (table >= 0.5).all(axis=0), table.prod(axis=0)
    guessed = np.any([~meets, *(sources == DETECTOR for _, sources in judged)], axis=0)
    hits = [
        Hit(run.items["id"].iat[row], int(row), float(scores[row]), [s[row] for _, s in judged])
        for row in largest(np.where(meets, scores + ~guessed, 0), count)
    ]
    return Found(conditions, hits, int(meets.sum()), int((~guessed).sum()))


def _judge(present: Present, condition: Condition) -> tuple[np.ndarray, np.ndarray]:
    """(n_items,) chances that the thing is there, NaN if none can say, and where each is from."""
    name, run = condition.name, present.run
    if condition.field == "topic":
        weights = run.weights(run.topic(name))
        bar = max(TOPIC_FROM[1] * np.quantile(np.nan_to_num(weights), TOPIC_FROM[0]), 0.01)
        return weights / (weights + bar), np.full(len(weights), TOPIC, object)
    if condition.field == "class":
        table, known = present.class_chances(), ~pd.isna(present.classes)
        labels = np.where(known, present.classes == name, np.nan)
        exists = name in table.columns or (labels == 1).any()
        # Among many classes, the likeliest may be far from an even chance.
        chances = table.get(name, np.nan)
        rival = table.drop(columns=name, errors="ignore").to_numpy().max(axis=1, initial=1e-30)
        guess = np.asarray(chances / (chances + rival))
    else:
        exists = condition.field == "attribute" and name in present.attribute_names
        labels = present.attributes[:, present.attribute_names.index(name) if exists else []]
        guess = np.asarray(present.attribute_chances().get(name, np.nan))
    if not exists:
        raise SemilatentError(f"There is no {condition.field} called {name!r}.")
    unknown = np.isnan(labels)
    return np.where(unknown, guess, labels), np.array([LABEL, DETECTOR], object)[unknown * 1]


def more_like(run: Run, item_id: str, count: int = 12) -> list[tuple[str, float]]:
    """The ids of the other items most like this one, each with its likeness, from 0 to 1."""
    row = run.row_of(item_id)
    shares = {name: table[row] for name, table in run.findings.shares.items()}
    return [pair for pair in nearest(run, shares, count + 1) if pair[0] != item_id][:count]


def nearest(run: Run, shares: dict[str, np.ndarray], count: int) -> list[tuple[str, float]]:
    """The same for any item's {modality: (n_rows,)} topic shares."""
    alike = likeness(run.findings.shares, shares)
    return [(run.items["id"].iat[row], float(alike[row])) for row in largest(alike, count)]
