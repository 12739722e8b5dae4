"""What pages show of a topic or an item, and the tables that they keep."""

import numpy as np
import pytest

from semilatent.analysis.neighbours import likeness
from semilatent.workflows.browsing import best_examples, strongest_topics
from semilatent.workflows.previews import stored_attribute_table
from semilatent.workflows.run_context import embedding


def test_an_item_that_lacks_an_attribute_is_no_example_of_it(run, ann):
    topic = next(topic for topic in run.topics if topic.name == "sky")
    first, *rest = best_examples(run, topic, 5)
    ann.set_attribute(first, "sky", False)
    assert best_examples(run, topic, 4) == rest


def test_an_items_topics_share_all_of_its_words(run):
    shares = [share for _, share in strongest_topics(run, run.items["id"].iat[0], 1000)]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=0.01)


def test_likeness_is_the_cosine_of_centred_roots():
    table = np.random.default_rng(0).dirichlet(np.ones(6), 2500).astype(np.float32)
    centred = np.sqrt(table) - np.sqrt(table).mean(axis=0)
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    found = likeness({"words": np.vstack([table, np.zeros(6, np.float32)])}, {"words": table[7]})
    assert found == pytest.approx([*(units @ units[7]), 0], abs=1e-4)


def test_tables_are_made_again_only_when_their_inputs_change(runs, ann):
    collection = runs[0].collection
    before = stored_attribute_table(collection)
    ann.review_topic(runs[0], "d1", verdict="junk")
    stored_attribute_table(collection)
    assert len(list(collection.cache.glob("worth/*"))) == 1
    ann.set_attribute(collection.items["id"].tolist(), "sky", False)
    assert stored_attribute_table(collection)["present"]["sky"] == 0 < before["present"]["sky"]
    for run in runs:
        embedding(run)
    assert len(list(collection.cache.glob("embeddings/*"))) == 1
