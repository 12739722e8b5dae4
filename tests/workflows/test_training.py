import shutil

import numpy as np
import pandas as pd
import pytest

from semilatent import (
    Collection,
    Run,
    SemilatentError,
    Settings,
    import_source,
    predict,
    retrain,
    train,
)
from semilatent.experiments.planted import plant
from semilatent.storage.run import runs_in
from semilatent.workflows.comparing import rediscovery, similarity
from semilatent.workflows.listings import (
    association_table,
    list_surprises,
    list_topics,
    top_attributes,
)
from semilatent.workflows.ontology import attribute_table, pick_attributes
from semilatent.workflows.retraining import changes
from semilatent.workflows.reviewing import Reviewer

PLANTED = plant(n_items=240, length=600)
NAMES = [f"tag {number}" for number in range(8)]
IDS = [f"{number:03}" for number in range(240)]
IS_TEST = np.arange(240) >= 180


def imported(folder, **columns):
    table = pd.DataFrame(PLANTED.attributes.astype(int), columns=NAMES)
    table["id"], table["class"] = IDS, [f"kind {number}" for number in PLANTED.classes]
    table["split"], table["part"] = np.where(IS_TEST, "test", "train"), ["a", "b", "c"] * 80
    (folder / "source").mkdir()
    table.assign(**columns).to_csv(folder / "source" / "items.csv", index=False)
    np.savez(folder / "source" / "counts.npz", **PLANTED.counts)
    import_source(folder / "source", folder / "collection")
    return Collection(folder / "collection")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(imported(tmp_path_factory.mktemp("planted")))


@pytest.fixture
def own_run(run, tmp_path):
    """A copy that a test may change."""
    shutil.copytree(run.collection.path, tmp_path / "moved")
    return Run(tmp_path / "moved" / "runs" / run.name)


def test_metrics_are_those_of_the_test_rows(run):
    items = run.items[IS_TEST]
    assert not items["trained"].any()
    assert run.metrics["accuracy"] == pytest.approx((items["class"] == items["predicted"]).mean())
    assert run.metrics["accuracy"] == pytest.approx(np.trace(run.summary.confusion) / 60)
    assert run.metrics["accuracy"] > 0.9
    assert run.metrics["accuracy_with_text"] is run.metrics["text_perplexity"] is None


def test_test_labels_never_reach_the_model(run, tmp_path):
    classes = np.where(IS_TEST, (PLANTED.classes + 1) % 4, PLANTED.classes)
    flipped = {"tag 0": np.where(IS_TEST, 1, PLANTED.attributes[:, 0]).astype(int)}
    other = train(imported(tmp_path, **{"class": [f"kind {c}" for c in classes]}, **flipped))
    for name in "class_probabilities", "attribute_probabilities":
        np.testing.assert_array_equal(getattr(other.findings, name), getattr(run.findings, name))
    assert other.metrics["accuracy"] < 0.1


def test_a_moved_run_predicts_what_it_did_in_training(own_run, run):
    found = predict(own_run, run.collection.path.parent / "source")
    np.testing.assert_allclose(
        found.reading.answers.classes[IS_TEST], run.findings.class_probabilities[IS_TEST], atol=1e-4
    )
    assert list(found.listing()[0]) == ["id", "class", "probability", "attributes"]


def test_topics_show_words_only_where_they_are_detected(run):
    listed = {topic["name"]: topic for topic in list_topics(run)}
    assert len({topic["id"] for topic in listed.values()}) == len(run.topics)
    for column, name in enumerate(NAMES):
        shown = np.array(run.modalities)[PLANTED.shown_in[column]].tolist()
        assert listed[name]["modalities"] == shown
        assert {word.split(":")[0] for word in listed[name]["top_words"]} == set(shown)
        if shown:
            assert PLANTED.attributes[[int(i) for i in listed[name]["top_items"]], column].all()
    both = top_attributes(association_table(run))["modality1", "modality2"]
    assert set(both.index) == set(np.array(NAMES)[PLANTED.shown_in.all(axis=1)])


def test_surprises_rank_every_item(run):
    listed = list_surprises(run)
    assert sorted(one["id"] for one in listed) == IDS
    assert (np.diff([one["surprise"] for one in listed]) <= 0).all()
    assert listed[0]["reasons"]


def test_withheld_attributes_are_rediscovered(own_run):
    shown = [name for name, row in zip(NAMES, PLANTED.shown_in, strict=True) if row.any()]
    without = train(own_run.collection, Settings(attributes=shown[3:]))
    found = rediscovery(own_run, without)
    assert {match.attribute.name for match in found.rediscovered} == set(shown[:3])
    assert found.novel
    assert np.diag(similarity(own_run).values) == pytest.approx(1, abs=1e-5)
    assert runs_in(own_run.collection) == [without.path, own_run.path]


def test_worth_puts_undetectable_attributes_last(run):
    table = attribute_table(run.collection)
    assert table["present"].tolist() == PLANTED.attributes[:180].sum(axis=0).tolist()
    hidden = set(np.array(NAMES)[~PLANTED.shown_in.any(axis=1)])
    assert hidden.isdisjoint(pick_attributes(table, "top", 1))
    assert set(pick_attributes(table, "top", 4)).isdisjoint(pick_attributes(table, "bottom", 4))
    assert table.loc[list(hidden), "reliability"].max() < table["reliability"].median()


def test_folds_hold_out_every_item_once(own_run):
    folded = train(own_run.collection, Settings(attributes="none", folds="PART"))
    assert np.sum(folded.summary.confusion) == 240
    assert folded.metrics["accuracy"] == pytest.approx(np.trace(folded.summary.confusion) / 240)
    assert not folded.items["trained"][IS_TEST].any()


def test_without_test_rows_metrics_are_null(tmp_path):
    run = train(imported(tmp_path, split="train"), Settings(attributes="none"))
    assert set(run.metrics.values()) == {None}
    assert run.items["trained"].all()


def test_with_unseen_test_classes_accuracy_is_out_of_fold(tmp_path):
    run = train(imported(tmp_path, split=np.where(PLANTED.classes == 3, "test", "train")))
    assert run.summary.classes == ["kind 0", "kind 1", "kind 2"]
    assert np.sum(run.summary.confusion) == 180 == run.summary.n_trained
    assert "out of fold" in run.summary.evaluation
    assert run.metrics["zero_shot_accuracy"] is None  # One class leaves nothing to choose
    assert run.items["wrong_label_score"].isna().tolist() == (PLANTED.classes == 3).tolist()


@pytest.mark.parametrize("model", ["m2latm", "dac-mmst"])
def test_a_collection_without_labels_trains_and_trains_again(tmp_path, model):
    blank = dict.fromkeys([*(f"tag {n}" for n in range(8)), "class"], "")
    run = train(imported(tmp_path, **blank), Settings(model, n_topics=10))
    assert {topic.kind for topic in run.topics} <= {"discovered", "visual"}
    assert list_surprises(run)[0]["wrong_label_score"] is None
    assert len(changes(run, retrain(run)).kept) >= 8


def test_dac_mmst_gives_the_same_kind_of_run(tmp_path):
    stories = ["apple pear plum", "iron zinc gold", "oslo rome lima"] * 80
    text = [f"{story} seen{'abcd'[c]}" for story, c in zip(stories, PLANTED.classes, strict=True)]
    run = train(imported(tmp_path, text=text), Settings("dac-mmst"))
    assert [name for name, value in run.metrics.items() if value is None] == ["zero_shot_accuracy"]
    first_words = {
        kind: {t["top_words"][0] for t in list_topics(run) if t["kind"] == kind}
        for kind in ("visual", "non-visual")
    }
    assert first_words["visual"]
    assert first_words["non-visual"] & set(" ".join(stories).split())
    assert set(predict(run, tmp_path / "source").listing()[0]["attributes"]) == set(NAMES)


def test_retraining_follows_renames_and_starts_a_promoted_attribute_from_its_topic(own_run):
    concept = PLANTED.concepts[:, 0] == 1
    found = [topic for topic in own_run.topics if topic.kind == "discovered"]
    topic = max(found, key=lambda one: np.corrcoef(own_run.weights(one), concept)[0, 1])
    reviewer = Reviewer(own_run.collection, "first reviewer")
    reviewer.promote(own_run, topic.id, "new")
    for value in True, False:
        reviewer.set_attribute(np.array(IDS)[concept == value][:15].tolist(), "new", value)
    reviewer.rename_attribute("tag 1", "renamed")
    reviewer.retire_attribute("tag 2")
    later = retrain(own_run)
    assert later.summary.started_from == own_run.name
    assert set(later.summary.attributes) == set(NAMES) - {"tag 1", "tag 2"} | {"new", "renamed"}
    changed = changes(own_run, later)
    followed = {move.later.name: move for move in changed.moved + changed.kept}
    assert followed["new"].earlier == topic
    assert followed["new"] in changed.moved
    assert followed["new"].similarity > 0.9
    assert followed["renamed"].earlier.name == "tag 1"
    assert abs(changed.metrics.loc["accuracy", "change"]) < 0.04


def test_suggested_changes_to_test_labels_cannot_flatter_the_metrics(tmp_path):
    classes = (PLANTED.classes + (np.arange(240) >= 230)) % 4
    run = train(imported(tmp_path, **{"class": [f"kind {c}" for c in classes]}))
    for row in range(230, 240):
        reviewer = Reviewer(run.collection, "first reviewer")
        reviewer.set_class(IDS[row], run.items["predicted"][row], suggested_by=run.name)
    summary = retrain(run).summary
    assert summary.n_corrected >= 9
    assert summary.metrics["accuracy"] < 0.85 < 0.93 < summary.metrics_with_corrections["accuracy"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(attributes=["nope"]), "no attribute 'nope'"),
        (Settings(modalities=["nope"]), "no modality 'nope'"),
        (Settings(modalities=[]), "at least one modality"),
        (Settings(target="nope"), "no column 'nope'"),
        (Settings(folds="group"), "2 to 100 values"),
        (Settings(n_topics=12), "need more than 12 topics"),
        (Settings(n_topics="many"), "number of topics"),
        (Settings(model="nope"), "no model 'nope'"),
        (Settings(seed=-1), "seed"),
    ],
)
def test_bad_settings_are_named_and_leave_no_run(run, settings, message):
    with pytest.raises(SemilatentError, match=message):
        train(run.collection, settings)
    assert runs_in(run.collection) == [run.path]


def test_a_damaged_run_says_so(own_run):
    (own_run.path / "model.npz").write_bytes(b"PK\x03\x04 cut off")
    with pytest.raises(SemilatentError, match="damaged"):
        list_topics(own_run)


def test_the_published_slda_sample_reaches_its_accuracy(real_data, tmp_path):
    import_source(real_data / "labelme8_ldac", tmp_path / "collection")
    assert train(tmp_path / "collection").metrics["accuracy"] > 0.77
