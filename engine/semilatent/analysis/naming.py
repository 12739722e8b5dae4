"""Each model's rows, turned into the topics that people see."""

import numpy as np

from semilatent.analysis.ranking import known_mean
from semilatent.analysis.topics import Topic, mean_share
from semilatent.inference.corpus import is_present, unit_rows
from semilatent.inference.priors import TopicLayout
from semilatent.models.fitted import BOTH, FittedJointly, Reading
from semilatent.models.modalities import TEXT

LEAST_IN_USE = 0.002  # of the text, for a non-visual topic
SAME_FROM = 0.999  # the cosine of non-visual topics that never parted


def name_topics(
    layout: TopicLayout,
    shares: dict[str, np.ndarray],
    attributes: dict[str, list[str]],
    classes: dict[str, list[str]],
    concepts: list[dict[str, int]],
) -> list[Topic]:
    """M2LATM's topics. `attributes` and `classes` give the modalities in which each shows.

    Discovered topics are numbered from those that span the most modalities and words.
    """
    topics, present = [], {name: is_present(table) for name, table in shares.items()}

    def add(key: str, name: str, kind: str, rows: dict[str, int], shown: list[str]) -> None:
        share = known_mean(mean_share(shares, present, {m: rows[m] for m in shown or rows}))
        topics.append(Topic(key, name, kind, rows, shown, float(share)))

    for row, (name, shown) in enumerate(attributes.items()):
        add(f"a{row + 1}", name, "attribute", dict.fromkeys(shares, row), shown)
    owners = [name for name in classes for _ in range(layout.topics_per_class)]
    for number, name in enumerate(owners):
        rows = dict.fromkeys(shares, layout.classes.start + number)
        add(f"c{number + 1}", name, "class", rows, classes[name])
    usage = {name: table.mean(axis=0) for name, table in shares.items()}
    totals = [sum(usage[name][row] for name, row in rows.items()) for rows in concepts]
    used = [(rows, total) for rows, total in zip(concepts, totals, strict=True) if total > 0]
    used.sort(key=lambda pair: (-len(pair[0]), -pair[1]))
    for number, (rows, _) in enumerate(used, 1):
        add(f"d{number}", f"Discovered {number}", "discovered", rows, list(rows))
    return topics


def name_joint_topics(model: FittedJointly, reading: Reading) -> list[Topic]:
    """DAC_mmst's topics that are in use, each kind numbered from its largest."""
    usage, n_visual = reading.shares[BOTH].mean(axis=0), model.layout.n_topics
    by_usage = np.argsort(-usage, kind="stable").tolist()
    unseen = [row for row in by_usage if row >= n_visual and usage[row] > LEAST_IN_USE]
    kinds = {
        "visual": ([row for row in by_usage if row < n_visual], list(model.topics)),
        "non-visual": (unseen and distinct_rows(model.topics[TEXT].word_topics, unseen), [TEXT]),
    }
    return [
        Topic(
            f"{kind[0]}{number}",
            f"{kind.capitalize()} {number}",
            kind,
            dict.fromkeys(modalities, row),
            modalities,
            float(usage[row]),
        )
        for kind, (rows, modalities) in kinds.items()
        for number, row in enumerate(rows, 1)
    ]


def distinct_rows(word_topics: np.ndarray, rows: list[int]) -> list[int]:
    """Those of the topics that repeat no earlier one."""
    words = unit_rows(word_topics.T[rows])
    repeats = np.tril(words @ words.T >= SAME_FROM, -1).any(axis=1)
    return [row for row, is_repeat in zip(rows, repeats, strict=True) if not is_repeat]
