import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from semilatent.storage.splitting import complete_split, group_names


def split(groups, classes, splits=None, draw=True):
    arrays = (splits or [""] * len(groups), groups, classes)
    return complete_split(*(np.array(list(values), object) for values in arrays), draw)


def test_groups_join_through_names_and_shared_files():
    items = pd.DataFrame(
        {
            "id": ["a", "b", "c", "d", "e", "g"],
            "given_group": ["", "g", "g", "", "", ""],
            "file_key": [1, 1, 2, 3, 3, 0],
        }
    )
    assert group_names(items).tolist() == ["g", "g", "g", "d", "d", "g (item)"]


def test_each_class_gives_a_fifth_and_a_lone_item_trains():
    classes = np.array(["a"] * 100 + ["b"] * 10 + ["c"] * 3 + ["d"] + [""] * 20)
    splits = split(map(str, range(len(classes))), classes, [""] * len(classes))
    tested = {name: (splits[classes == name] == "test").sum() for name in classes}
    assert tested == {"a": 20, "b": 2, "c": 1, "d": 0, "": 4}


def test_items_added_one_by_one_still_reach_the_share():
    splits = []
    for size in range(1, 51):
        splits = list(split([str(n) for n in range(size)], "a" * size, [*splits, ""]))
    assert splits.count("test") == 10


def test_blanks_in_a_given_split_follow_their_group_or_train():
    splits = split("aabc", "xxxx", ["test", "", "", ""], draw=False)
    assert splits.tolist() == ["test", "test", "train", "train"]


ITEMS = st.lists(st.tuples(st.sampled_from("abcdefghijklmnop"), st.sampled_from("xyz")), min_size=1)


@given(ITEMS, ITEMS)
def test_groups_stay_whole_and_earlier_items_stay_put(first, later):
    before = split(*zip(*first, strict=True))
    assert split(*zip(*first[::-1], strict=True)).tolist() == before.tolist()[::-1]
    groups, classes = zip(*first + later, strict=True)
    after = split(groups, classes, [*before, *[""] * len(later)])
    assert after[: len(first)].tolist() == before.tolist()
    assert len(set(zip(groups, after, strict=True))) == len(set(groups))
    trained = {name for (_, name), side in zip(first, before, strict=True) if side == "train"}
    assert trained == {name for _, name in first}
