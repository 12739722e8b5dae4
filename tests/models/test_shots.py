"""Classes that the model never saw, on synthetic data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semilatent import M2LATM, DACmmst, SemilatentError
from semilatent.experiments.planted import plant
from semilatent.models.shots import described_scores

N_SEEN, N_NEW = 20, 4


@pytest.fixture(scope="module")
def world():
    return plant(720, N_SEEN + N_NEW, n_attributes=16, n_concepts=2, n_words=150, strength=1.5)


def rows(world, chosen):
    return {name: matrix[chosen] for name, matrix in world.counts.items()}


@pytest.fixture(scope="module", params=[M2LATM, DACmmst])
def model(request, world):
    seen = world.classes < N_SEEN
    estimator = request.param(40, max_iter=5, random_state=0)
    return estimator.fit(rows(world, seen), world.classes[seen], world.attributes[seen])


@pytest.fixture(scope="module")
def new(world):
    """The rows of the new classes, their classes from 0, and each class's mean attributes."""
    chosen = np.flatnonzero(world.classes >= N_SEEN)
    truth = world.classes[chosen] - N_SEEN
    means = [world.attributes[chosen][truth == number].mean(axis=0) for number in range(N_NEW)]
    return chosen, truth, np.array(means)


def test_a_description_finds_its_class_in_a_batch_and_alone(world, model, new):
    chosen, truth, prototypes = new
    together = model.zero_shot(rows(world, chosen), prototypes)
    alone = np.concatenate([model.zero_shot(rows(world, [row]), prototypes) for row in chosen])
    assert (together == truth).mean() >= (alone == truth).mean() > 0.65
    assert (model.zero_shot(rows(world, chosen), prototypes.round()) == truth).mean() > 0.65


def test_a_batch_of_one_class_is_not_shared_out(world, model, new):
    chosen, truth, prototypes = new
    for number in range(N_NEW):
        found = model.zero_shot(rows(world, chosen[truth == number]), prototypes)
        assert (found == number).mean() > 0.55


def test_one_stated_attribute_is_enough_and_the_rest_do_not_count(world, model, new):
    for attribute in np.flatnonzero(world.shown_in.all(axis=1)):
        prototypes = np.full((2, 16), np.nan)
        prototypes[:, attribute] = 0, 1
        found = model.zero_shot(rows(world, new[0]), prototypes)
        assert (found == world.attributes[new[0], attribute]).mean() > 0.7


def test_examples_name_each_item_whatever_else_is_in_the_batch(world, model, new):
    chosen, truth, _ = new
    shown = np.concatenate([np.flatnonzero(truth == number)[:5] for number in range(N_NEW)])
    names = np.array(["w", "x", "y", "z"])[truth]
    examples = rows(world, chosen[shown]), names[shown]
    found = model.few_shot(rows(world, chosen), *examples)
    assert np.delete(found == names, shown).mean() > 0.7
    assert model.few_shot(rows(world, chosen[:3]), *examples).tolist() == found[:3].tolist()


def test_plain_lda_learns_from_examples_but_not_from_attributes(world, new):
    chosen, truth, prototypes = new
    lda = M2LATM(30, max_iter=20, random_state=0).fit(world.counts)
    found = lda.few_shot(rows(world, chosen[40:]), rows(world, chosen[:40]), truth[:40])
    assert (found == truth[40:]).mean() > 0.6
    with pytest.raises(SemilatentError, match="no attributes"):
        lda.zero_shot(world.counts, prototypes)


@pytest.mark.parametrize("bad", [np.ones((2, 3)), np.ones(16), np.full((2, 16), 2), [["a"] * 16]])
def test_bad_prototypes_are_refused(world, model, bad):
    with pytest.raises(SemilatentError, match="prototypes"):
        model.zero_shot(rows(world, [0]), bad)


def test_examples_need_as_many_labels(world, model):
    with pytest.raises(SemilatentError, match="each needs a label"):
        model.few_shot(rows(world, [0]), rows(world, [1, 2]), ["a"])


def test_among_known_classes_their_items_are_turned_away(world, model, new):
    found = model.zero_shot(world.counts, new[2], among_known=True)
    assert (found[world.classes < N_SEEN] == -1).mean() > 0.8
    assert (found[new[0]] == new[1]).mean() > 0.4


@given(st.permutations(range(N_NEW)), st.integers(1, 60), st.integers(0, 2**16 - 1))
def test_the_order_of_prototypes_does_not_matter(world, model, new, order, n_items, unstated):
    space, rng = model.fitted_.space, np.random.default_rng(n_items)
    places, chances = rng.normal(size=(n_items, len(space.spread))), rng.random((n_items, 16))
    prototypes = np.where(unstated >> np.arange(16) & 1, np.nan, new[2])
    scores = described_scores(space, places, chances, prototypes)
    assert np.isfinite(scores).all()
    reordered = described_scores(space, places, chances, prototypes[order])
    np.testing.assert_allclose(reordered, scores[:, order], atol=1e-3)
