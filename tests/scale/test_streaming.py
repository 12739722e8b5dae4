"""With the limits lowered, a small collection takes the path of a large one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from semilatent import M2LATM, Settings, train
from semilatent.inference.corpus import best_layout, densify
from semilatent.models.inputs import check_labels
from semilatent.models.items import Items
from semilatent.storage.shards import WordShards
from tests.scale.conftest import PLANTED

pytestmark = pytest.mark.usefixtures("low_limits")


def test_the_stream_improves_on_its_sample():
    def recovered(rows):
        model = M2LATM(24, random_state=0).fit(
            PLANTED.counts["modality1"][rows], PLANTED.classes[rows], PLANTED.attributes[rows]
        )
        cosines = cosine_similarity(model.topic_words_["words"][:8], PLANTED.attribute_words[0])
        return np.diag(cosines)[PLANTED.shown_in[:, 0]].mean()

    assert recovered(slice(None)) > max(0.9, recovered(slice(100)))


def test_streamed_items_are_held_out_from_their_own_labels():
    attributes = np.random.default_rng(0).random((len(PLANTED.classes), 6)) < 0.3
    held_out = M2LATM(random_state=0).fit(PLANTED.counts, attributes=attributes).held_out_
    assert roc_auc_score(attributes, held_out.answers.attributes) < 0.55
    assert roc_auc_score(attributes, held_out.shares["modality1"][:, :6]) < 0.55


def test_the_order_leads_with_rare_labels_and_keeps_groups_whole():
    classes = np.array(["common"] * 500 + [None] * 498 + ["rare"] * 2, object)
    _, known = check_labels(1000, classes, None, np.arange(1000) // 2)
    order = Items.of({}, known, np.random.default_rng(0)).order
    assert {998, 999} <= set(order[:22])
    assert set(order[502:]) == set(range(500, 998))
    np.testing.assert_array_equal(order[::2] // 2, order[1::2] // 2)


@pytest.mark.parametrize("model", ["m2latm", "dac-mmst"])
def test_words_left_on_disk_give_the_run_of_words_in_memory(histograms, monkeypatch, model):
    settings = Settings(model, n_topics=20)
    in_memory = train(histograms, settings)
    monkeypatch.setattr("semilatent.workflows.model_inputs.MOST_IN_MEMORY", 0)
    on_disk = train(histograms, settings)
    assert on_disk.metrics == in_memory.metrics
    assert on_disk.metrics["accuracy"] > 0.9
    assert on_disk.metrics["annotation_f5"] > 0
    np.testing.assert_array_equal(on_disk.findings.weights, in_memory.findings.weights)


@given(st.integers(0, 10**6))
def test_any_rows_of_any_shards_are_read_as_they_were_written(tmp_path_factory, seed):
    rng, shards = np.random.default_rng(seed), WordShards(tmp_path_factory.mktemp("shards"))
    counts = rng.poisson(rng.choice([0.001, 0.1, 2]), (30, 300)).astype(np.float32)
    for keys in np.array_split(rng.permutation(25), rng.integers(1, 5)):
        shards.add(keys, sparse.csr_array(counts[keys]))
    counts[25:] = 0
    stored, rows = shards.stored(np.arange(30), 300), rng.integers(30, size=rng.integers(1, 40))
    np.testing.assert_array_equal(densify(best_layout(stored[rows])), counts[rows])
    np.testing.assert_array_equal(stored.totals, counts.sum(axis=1))
