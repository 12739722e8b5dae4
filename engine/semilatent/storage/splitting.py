"""Groups of items that belong together, and the split into training and test items."""

import math
from collections import Counter

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semilatent.storage.names import keys_of

TEST_SHARE = 0.2


def group_names(items: pd.DataFrame) -> np.ndarray:
    """(n,) objects. Items are joined by a given group, or by a file with the same content.

    A group bears the first name that was given to it, or else the id of its first item.
    """
    rows = np.arange(len(items))
    given, files = items["given_group"], items["file_key"]
    links = []
    for values, filled in ((given, (given != "").to_numpy()), (files, (files != 0).to_numpy())):
        _, firsts, codes = np.unique(
            pd.factorize(values)[0], return_index=True, return_inverse=True
        )
        links.append((rows[filled], firsts[codes][filled]))
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(items), len(items)))
    components = connected_components(graph, directed=False)[1]
    named = given.where(given != "").groupby(components).transform("first")
    first_ids = items["id"].groupby(components).transform("first")
    clashes = first_ids.isin(set(given))
    return named.fillna(first_ids.where(~clashes, first_ids + " (item)")).to_numpy(object)


def complete_split(
    splits: np.ndarray, groups: np.ndarray, classes: np.ndarray, draw: bool
) -> np.ndarray:
    """Fill the blank splits, and change no other. All are (n,) objects, with "" for blank.

    An item follows its group, to the test side if the group is on both. The other items go to
    training or, with `draw`, are split by class in an order that their groups' names fix.
    """
    codes, names = pd.factorize(groups)
    sides = np.full(len(names), "", object)
    for side in ("train", "test"):
        sides[codes[splits == side]] = side
    splits = np.where(splits == "", sides[codes], splits)
    free = splits == ""
    splits[free] = "train"
    if draw and free.any():
        strata = pd.factorize(classes)[0]
        order = np.argsort(np.argsort(keys_of(names), kind="stable"))[codes]
        splits[np.isin(order, _test_groups(order, strata, free, splits == "test"))] = "test"
    return splits


def _test_groups(
    groups: np.ndarray, strata: np.ndarray, free: np.ndarray, in_test: np.ndarray
) -> list[int]:
    """Take each free group, in order, that brings its classes nearer to their test share."""
    sizes = np.bincount(strata)
    n_free, n_test = (np.bincount(strata[rows], minlength=len(sizes)) for rows in (free, in_test))
    wanted = [
        min(TEST_SHARE * size - tested, math.ceil(TEST_SHARE * new))
        for size, tested, new in zip(sizes.tolist(), n_test.tolist(), n_free.tolist(), strict=True)
    ]
    n_train = (sizes - n_test).tolist()
    members: dict[int, list[tuple[int, int]]] = {}
    pairs = Counter(zip(groups[free].tolist(), strata[free].tolist(), strict=True))
    for (group, stratum), count in pairs.items():
        members.setdefault(group, []).append((stratum, count))
    chosen = []
    for group in sorted(members):
        gain = sum(abs(wanted[one]) - abs(wanted[one] - count) for one, count in members[group])
        if gain > 1e-9 and all(n_train[one] > count for one, count in members[group]):
            chosen.append(group)
            for one, count in members[group]:
                wanted[one] -= count
                n_train[one] -= count
    return chosen
