import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semilatent.errors import SemilatentError
from semilatent.storage.collection import Collection
from semilatent.storage.label_log import read_log
from semilatent.workflows.importing import import_source
from tests.storage.helpers import attributes_of, write_table


def imported(folder, text, **options):
    """Import a table, with some text in each row so that the items have words."""
    header, *rows = text.splitlines()
    table = "\n".join([f"{header},text", *(f"{row},boat" for row in rows)])
    import_source(write_table(folder / "source", table), folder / "made", **options)
    return Collection(folder / "made")


def test_blank_is_unknown_and_unlisted_is_absent(tmp_path):
    made = imported(tmp_path, "id,attributes,music\na,Sky;sea,yes\nb,sky,\nc,none,no\nd,,\ne,sky,")
    assert attributes_of(made) == {
        "music": [1, None, 0, None, None],
        "sea": [1, 0, 0, None, 0],
        "sky": [1, 1, 0, None, 1],
    }


def test_none_is_a_name_only_beside_other_names(tmp_path):
    made = imported(tmp_path, "id,attributes\na,None;007\nb,None\nc,none\nd,NONE")
    assert attributes_of(made) == {"007": [1, 0, 0, 0], "None": [1, 1, 0, 0]}


def test_positives_only(tmp_path):
    made = imported(tmp_path, "id,attributes\na,sky\nb,sea\nc,none", positives_only=True)
    assert attributes_of(made) == {"sea": [None, 1, None], "sky": [1, None, None]}


def test_an_attribute_added_later_is_unknown_for_earlier_items(tmp_path):
    imported(tmp_path, "id,attributes\na,sky")
    made = imported(tmp_path, "id,attributes\nb,sea")
    assert attributes_of(made) == {"sky": [1, 0], "sea": [None, 1]}
    assert attributes_of(made, position=1) == {"sky": [1, None]}


def test_only_changes_are_logged(tmp_path):
    table = "id,class,attributes\na,ox,sky;sea\nb,y,sky\nc,y,none"
    first = imported(tmp_path, table)
    revision = first.revision
    assert imported(tmp_path, table).revision == revision
    made = imported(tmp_path, "id,class,attributes\na,OX,sky\nb,ox,sky\nc,,")
    with read_log(made.path) as log:
        ((_, _, changes),) = log.read(1, 2)
    assert [(one.field, list(one.subjects)) for one in changes] == [
        ("class", [1]),
        ("attribute", [0]),
    ]
    assert made.labels().classes.tolist() == ["ox", "ox", "y"]
    assert attributes_of(made) == {"sea": [0, 0, 0], "sky": [1, 1, 0]}
    assert made.labels(1).classes.tolist() == ["ox", "y", "y"]


def test_spellings_of_a_class_are_one_but_for_lone_letters(tmp_path):
    made = imported(tmp_path, "id,class\n1,big  Cat\n2,Big cat\n3,Big cat\n4,a\n5,A")
    assert made.labels().classes.tolist() == ["Big cat"] * 3 + ["a", "A"]


def test_class_attributes_follow_the_class(tmp_path):
    write_table(
        tmp_path / "source",
        "Class;furry;swims;remarks\ncat;1;0;checked\nseal;;1\nyak;1;0",
        "class_attributes.csv",
    )
    made = imported(tmp_path, "id,class,swims,old\na,cat,,1\nb,Cat,1,0\nc,seal,,\nd,,,")
    expected = {"furry": [1, 1, None, None], "swims": [0, 1, 1, None], "old": [1, 0, None, None]}
    assert attributes_of(made) == expected
    assert made.labels().per_class.tolist() == [True, True, False]
    assert attributes_of(imported(tmp_path, "id,class\nc,yak"))["furry"] == [1, 1, 1, None]


def test_metadata_stays_metadata_and_is_updated(tmp_path):
    imported(tmp_path, "id,Stars\na,5\nb,3")
    made = imported(tmp_path, "id,stars,town\nb,1,\nc,0,Rome")
    assert made.metadata.to_dict("list") == {"Stars": ["5", "1", "0"], "town": ["", "", "Rome"]}
    assert not attributes_of(made)


def test_an_attribute_stays_one_and_a_blank_column_may_become_one(tmp_path):
    imported(tmp_path, "id,sea,sky\na,1,\nb,0,")
    with pytest.raises(SemilatentError, match="row 2, column 'Sea': 'maybe'"):
        imported(tmp_path, "id,Sea\na,maybe\nb,1")
    assert attributes_of(imported(tmp_path, "id,sky\na,0\nb,1")) == {"sea": [1, 0], "sky": [0, 1]}


@pytest.mark.parametrize(
    ("first", "later", "n_warnings"), [("2", "2.0", 1), ("sea lion", "Sea_lion", 1), ("1", "-1", 0)]
)
def test_a_new_name_that_is_nearly_a_known_one(tmp_path, caplog, first, later, n_warnings):
    imported(tmp_path, f"id,class\na,{first}")
    for _ in range(2):
        assert imported(tmp_path, f"id,class\nb,{later}").labels().class_names == [first, later]
    assert caplog.text.count(f"{later!r} is new beside {first!r}") == n_warnings


def test_the_only_item_with_text_is_a_training_item(tmp_path):
    for lone in range(5):
        rows = "\n".join(f"{number},{'boat' * (number == lone)}" for number in range(5))
        table = write_table(tmp_path, f"id,text\n{rows}")
        np.savez(tmp_path / "counts.npz", sift=np.eye(5))
        assert import_source(table, tmp_path / str(lone))["modalities"] == ["sift", "text"]
        assert Collection(tmp_path / str(lone)).items["split"].tolist().count("test") == 1


def test_the_split_never_moves(tmp_path, caplog):
    imported(tmp_path, "id,split,group\na,train,g\nb,test,h")
    made = imported(tmp_path, "id,split,group\na,test,\nc,,h")
    assert made.items["split"].tolist() == ["train", "test", "test"]
    assert "keep the split" in caplog.text
    with pytest.raises(SemilatentError, match="'g' would be in both"):
        imported(tmp_path, "id,split,group\nd,test,g")


def test_other_histograms_under_the_same_id_change_nothing(tmp_path):
    for name, table, counts in [
        ("one", "1,x\n2,x", np.eye(2)),
        ("two", "1,y\n3,y", np.ones((2, 2))),
    ]:
        write_table(tmp_path / name, f"id,class\n{table}")
        np.savez(tmp_path / name / "counts.npz", sift=counts)
        result = import_source(tmp_path / name, tmp_path / "made")
    made = Collection(tmp_path / "made")
    assert [one["id"] for one in result["skipped"]] == ["1"]
    assert made.labels().classes.tolist() == ["x", "x", "y"]
    assert made.counts("sift").toarray().tolist() == [[1, 0], [0, 1], [1, 1]]
    np.savez(tmp_path / "two" / "counts.npz", sift=np.ones((2, 3)))
    with pytest.raises(SemilatentError, match="3 columns"):
        import_source(tmp_path / "two", tmp_path / "made")


ROW = st.tuples(st.sampled_from(["", "x", "y"]), st.none() | st.sets(st.sampled_from("pqr")))
BATCH = st.tuples(st.dictionaries(st.sampled_from("abcd"), ROW, min_size=1), st.booleans())


@settings(max_examples=15)
@given(st.lists(BATCH, min_size=1, max_size=3))
def test_the_log_agrees_with_a_plain_dictionary(tmp_path_factory, batches):
    folder, classes, values, asked = tmp_path_factory.mktemp("log"), {}, {}, set()
    for rows, positives_only in batches:
        lines = ["id,class,attributes"]
        if not positives_only:
            asked |= {tag for _, tags in rows.values() for tag in tags or ()}
        for item, (name, tags) in rows.items():
            lines.append(
                f"{item},{name},{'' if tags is None else ';'.join(sorted(tags)) or 'none'}"
            )
            classes[item] = name or classes.get(item)
            if tags is not None:
                values |= {(item, tag): 0 for tag in asked if not positives_only}
                values |= {(item, tag): 1 for tag in tags}
        made = imported(folder, "\n".join(lines), positives_only=positives_only)
    assert made.labels().classes.tolist() == list(classes.values())
    names = {tag for _, tag in values}
    assert attributes_of(made) == {tag: [values.get((i, tag)) for i in classes] for tag in names}
