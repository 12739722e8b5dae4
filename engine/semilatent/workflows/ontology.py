"""Choosing what to train on: modalities and attributes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from semilatent.analysis.worth import information, reliability
from semilatent.errors import SemilatentError
from semilatent.parallel import serial_blas
from semilatent.storage.collection import Collection, Labels
from semilatent.storage.names import fold

MOST_BY_DEFAULT = 300


def resolve(asked: Iterable[str], choices: list[str], what: str) -> list[str]:
    """The choices that were asked for, in their own order and spelling."""
    known = {fold(choice) for choice in choices}
    wanted = {fold(name): name for name in asked}
    for key, name in wanted.items():
        if key not in known:
            listed = ", ".join(choices[:30]) + (", …" if len(choices) > 30 else "")
            raise SemilatentError(f"There is no {what} {name!r}. There are: {listed or 'none'}.")
    return [choice for choice in choices if fold(choice) in wanted]


def chosen_modalities(collection: Collection, asked: list[str] | None) -> list[str]:
    choices = list(collection.modalities)
    chosen = choices if asked is None else resolve(asked, choices, "modality")
    if not chosen:
        raise SemilatentError("Training needs at least one modality.")
    return chosen


def well_supported(attributes: np.ndarray) -> np.ndarray:
    """(n_attributes,) those with enough examples to learn: 1% of the items, but from 3 to 10."""
    needed = np.clip(len(attributes) // 100, 3, 10)
    support = (attributes >= 0.5).sum(axis=0)
    enough = (support >= needed) & (len(attributes) - support >= needed)
    rank = np.argsort(np.argsort(-(support * enough), kind="stable"))
    return enough & (rank < MOST_BY_DEFAULT)


def chosen_attributes(labels: Labels, asked: list[str] | str | None, rows: np.ndarray) -> list[str]:
    """The names that `Settings.attributes` stands for, when training on these rows."""
    names = labels.attribute_names
    if asked is None:
        return [names[column] for column in np.flatnonzero(well_supported(labels.attributes[rows]))]
    if isinstance(asked, str):
        if fold(asked) in ("all", "none"):
            return list(names) if fold(asked) == "all" else []
        asked = [asked]
    return resolve(asked, names, "attribute")


def support_table(collection: Collection, labels: Labels) -> pd.DataFrame:
    """The part of an `attribute_table` that is only counted, with a worth of NaN."""
    values = labels.attributes[(collection.items["split"] == "train").to_numpy(bool)]
    table = pd.DataFrame(index=pd.Index(labels.attribute_names, name="attribute"))
    table["present"], table["absent"] = (values >= 0.5).sum(axis=0), (values < 0.5).sum(axis=0)
    table["unknown"] = len(values) - table["present"] - table["absent"]
    return table.assign(worth=np.nan, default=well_supported(values))


def attribute_table(
    collection: Collection, target: str = "class", modalities: list[str] | None = None
) -> pd.DataFrame:
    """Each attribute's support and worth, from the training rows alone, indexed by name.

    Columns: present, absent, unknown (counts); information (bits about the class); reliability
    (2 × held-out AUC − 1); worth (their product); default (whether `train` takes it unasked).
    """
    from semilatent.models.inputs import check_labels  # It loads scikit-learn.

    labels = collection.labels()
    rows = np.flatnonzero(collection.items["split"] == "train")
    values, table = labels.attributes[rows], support_table(collection, labels)
    table["information"] = table["reliability"] = 0.0
    if values.size:
        groups = collection.column("group")[rows]
        _, known = check_labels(len(rows), collection.column(target)[rows], values, groups)
        names = chosen_modalities(collection, modalities)
        counts = {name: collection.counts(name)[rows] for name in names}
        with serial_blas():  # Its threads would fight those of a server or a training.
            table["information"] = information(known)
            table["reliability"] = reliability(counts, known)
    return table.assign(worth=table["information"] * table["reliability"])


def pick_attributes(table: pd.DataFrame, rule: str, count: int, seed: int = 0) -> list[str]:
    """The "top", "bottom" or "random" `count` of an `attribute_table`'s rows.

    They come from the attributes with enough examples, as far as there are that many.
    """
    keys = {
        "top": -table["worth"].to_numpy(),
        "bottom": table["worth"].to_numpy(),
        "random": np.random.default_rng(seed).random(len(table)),
    }
    if rule not in keys:
        raise SemilatentError(f"The rule must be one of {', '.join(keys)}, not {rule!r}.")
    return table.index[np.lexsort((keys[rule], ~table["default"].to_numpy()))[:count]].tolist()
