"""New classes in a synthetic collection: through training, the workflow and the commands."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from semilatent import (
    M2LATM,
    NewClass,
    Reviewer,
    Run,
    SemilatentError,
    Settings,
    import_source,
    match_classes,
    retrain,
    train,
)
from semilatent.cli import app
from semilatent.experiments.metrics import mean_over_classes
from semilatent.experiments.planted import plant
from semilatent.workflows.new_classes import accept, current_classes

WORLD = plant(560, 14, n_attributes=16, n_concepts=2, n_words=150, strength=1.5)
NAMES = [f"tag {number}" for number in range(16)]
IDS = np.array([f"{number:03}" for number in range(560)])
KINDS = np.array([f"kind {number}" for number in WORLD.classes])
IS_NEW = WORLD.classes >= 11
IS_BLANK = np.arange(560) >= 400  # Items of seen and new classes that nobody labelled


def source(folder, rows, **columns):
    folder.mkdir()
    pd.DataFrame({"id": IDS, **columns})[rows].to_csv(folder / "items.csv", index=False)
    np.savez(folder / "counts.npz", **{name: table[rows] for name, table in WORLD.counts.items()})
    return folder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    columns = dict(zip(NAMES, WORLD.attributes.astype(int).T, strict=True))
    columns["class"] = np.where(IS_BLANK, "", KINDS)
    columns["split"] = np.where(IS_NEW | IS_BLANK, "test", "train")
    import_source(source(folder / "source", IDS != "", **columns), folder / "collection")
    return train(folder / "collection", Settings(n_topics=32))


@pytest.fixture
def own_run(run, tmp_path):
    return Run(shutil.copytree(run.collection.path, tmp_path / "copy") / "runs" / run.name)


def described(kind):
    means = WORLD.attributes[kind == KINDS].mean(axis=0)
    return NewClass(kind, dict(zip(NAMES, means, strict=True)))


def shown(kind):
    return NewClass(kind, examples=IDS[kind == KINDS][:5].tolist())


def judged(listed):
    return pd.DataFrame(listed).assign(truth=lambda table: KINDS[table["id"].astype(int)])


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return judged(json.loads(result.stdout))


def test_every_class_counts_the_same_in_the_mean():
    assert mean_over_classes(np.array([0, 0, 0, 0]), np.array([0, 0, 0, 1])) == 0.5


def test_training_reports_zero_shot_accuracy_and_learns_from_every_training_row(run):
    assert run.summary.n_trained == (~IS_NEW & ~IS_BLANK).sum() == np.sum(run.summary.confusion)
    assert run.metrics["zero_shot_accuracy"] > 0.65


def test_examples_find_their_class_among_known_ones_and_others_fit_nothing(run):
    table = judged(match_classes(run, [shown("kind 11")]).listing())
    assert not table["id"].isin(shown("kind 11").examples).any()
    own, known = table[table["truth"] == "kind 11"], table[~IS_NEW[table["id"].astype(int)]]
    assert (own["class"] == "kind 11").mean() > 0.7
    assert (known["known_class"] == known["truth"]).mean() > 0.7
    nothing = table["class"].isna() & table["known_class"].isna()
    assert (
        nothing[table["truth"].isin(["kind 12", "kind 13"])].mean()
        > 2 * nothing[known.index].mean()
    )


def test_a_description_ranks_items_and_says_why(run):
    attribute = int(np.flatnonzero(WORLD.shown_in.all(axis=1))[0])
    for value, words in ((1, NAMES[attribute]), (0, f"not {NAMES[attribute]}")):
        best = match_classes(run, [NewClass("x", {NAMES[attribute].upper(): value})]).listing()[:15]
        assert np.mean([WORLD.attributes[int(one["id"]), attribute] == value for one in best]) > 0.8
        assert best[0]["reasons"][0] == words


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ([], "at least one class"),
        ([NewClass("x")], "needs an example"),
        ([NewClass("x", {"wings": 1})], "no learned attribute 'wings'"),
        ([NewClass("x", {"tag 0": 3})], "from 0"),
        ([NewClass("x", examples=["nobody"])], "'nobody'"),
    ],
)
def test_a_class_that_cannot_be_looked_for_is_refused(run, classes, message):
    with pytest.raises(SemilatentError, match=message):
        match_classes(run, classes)


def test_the_commands_take_tables_and_outside_items(run, tmp_path):
    kinds = [f"kind {number}" for number in (0, 11, 12, 13)]  # The first is known, and passed over.
    table = pd.DataFrame(
        [described(kind).attributes for kind in kinds], pd.Index(kinds, name="class")
    )
    table.round().astype(int).to_csv(tmp_path / "described.csv")
    asked = source(tmp_path / "asked", IS_NEW & IS_BLANK)
    examples = source(tmp_path / "examples", IS_NEW & (IDS < "070"), **{"class": KINDS})
    zero_shot = ["zero-shot", run.path, tmp_path / "described.csv", asked]
    for arguments in (
        zero_shot,
        [*zero_shot, "--examples", examples],
        ["few-shot", run.path, examples, asked],
    ):
        found = command(*arguments, "--only-new")
        assert len(found) == (IS_NEW & IS_BLANK).sum() and set(found["class"]) == set(kinds[1:])
        assert (found["class"] == found["truth"]).mean() > 0.5


def test_few_shot_among_new_classes_is_the_estimators(run, tmp_path):
    is_shown, is_asked = IS_NEW & (IDS < "030"), IS_NEW & IS_BLANK
    shown, asked = ({n: t[rows] for n, t in WORLD.counts.items()} for rows in (is_shown, is_asked))
    model = M2LATM(max_iter=1).fit(shown)
    model.fitted_ = run.model
    expected = dict(zip(IDS[is_asked], model.few_shot(asked, shown, KINDS[is_shown]), strict=True))
    outside = source(tmp_path / "examples", is_shown, **{"class": KINDS})
    pd.DataFrame({"id": IDS, "class": KINDS})[is_shown].to_csv(
        own := tmp_path / "own.csv", index=False
    )
    for arguments in ([outside, source(tmp_path / "asked", is_asked)], [own]):
        found = command("few-shot", run.path, *arguments, "--only-new").set_index("id")
        assert found["class"][IDS[is_asked]].to_dict() == expected


def test_accepting_labels_only_blank_items_and_makes_a_class_to_train_on(own_run, tmp_path):
    examples, before = tmp_path / "examples.csv", current_classes(own_run)
    pd.DataFrame({"id": shown("kind 11").examples, "class": "Otter"}).to_csv(examples, index=False)
    found = command("few-shot", own_run.path, examples, "--accept-as", "Ann")
    matched = np.isin(IDS, found["id"][found["class"] == "Otter"])
    assert (current_classes(own_run) == np.where(matched & IS_BLANK, "Otter", before)).all()
    assert (matched & IS_BLANK).any() and (matched & ~IS_BLANK).any()
    assert "Otter" not in own_run.collection.column("class", suggested=False)
    accept(Reviewer(own_run.collection, "Ann"), own_run, " otter", IDS[~IS_NEW][:6])
    assert "Otter" in retrain(own_run).summary.classes
