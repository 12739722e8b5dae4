import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semilatent.workflows.agreement import agreement, disagreements, krippendorff_alpha, settle
from semilatent.workflows.reviewing import Reviewer, topic_reviews
from tests.reviews.small import classes_of


def units(*observers):
    return [[None if one == "." else one for one in unit] for unit in zip(*observers, strict=True)]


def test_alpha_matches_the_published_examples():
    """Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011), examples A, B and C."""
    assert krippendorff_alpha(units("0100000010", "1110010000")) == pytest.approx(0.095, abs=5e-4)
    assert krippendorff_alpha(units("aabbdcccedda", "babbbccceddd")) == pytest.approx(
        0.692, abs=5e-4
    )
    four = units("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(four) == pytest.approx(0.743, abs=5e-4)


@given(st.lists(st.lists(st.sampled_from([None, 0, 1, 2]), max_size=4), max_size=6))
def test_alpha_matches_a_count_of_pairs(table):
    kept = [some for unit in table if len(some := [v for v in unit if v is not None]) > 1]
    pooled = [value for unit in kept for value in unit]

    def unlike(values):
        return sum(a != b for a, b in itertools.permutations(values, 2)) / (len(values) - 1)

    if len(set(pooled)) < 2:
        assert krippendorff_alpha(table) is None
    else:
        assert krippendorff_alpha(table) == pytest.approx(
            1 - sum(map(unlike, kept)) / unlike(pooled)
        )


def test_a_disagreement_is_listed_until_settled_and_still_counts_for_alpha(small):
    ann, bob, cy = (Reviewer(small, name) for name in ("Ann", "Bob", "Cy"))
    assert agreement(small).empty and not disagreements(small)
    for item, first, second in [("a", "cat", "cat"), ("b", "dog", "fox"), ("c", "dog", "dog")]:
        ann.set_class(item, first), bob.set_class(item, second)
    ann.set_attribute(["a", "b"], "sea", True), bob.set_attribute(["a", "b"], "sea", False)
    bob.set_attribute("a", "sea", True)
    of_class, of_sea = disagreements(small)
    assert [(one.who, one.value) for one in of_class.opinions] == [("Ann", "dog"), ("Bob", "fox")]
    assert (of_sea.item_id, of_sea.name, of_sea.standing.who) == ("b", "sea", "Bob")
    before = agreement(small)
    assert before[["field", "name", "units", "unanimous"]].to_numpy().tolist() == [
        ["attribute", None, 2, 1],
        ["attribute", "sea", 2, 1],
        ["class", None, 3, 2],
    ]
    assert before["alpha"].iat[2] == pytest.approx(1 - 5 * 2 / 22)
    settle(cy, of_class, "dog"), settle(cy, of_sea, True)
    assert not disagreements(small) and classes_of(small)[1] == "dog"
    assert agreement(small).equals(before)
    cy.undo()
    assert disagreements(small) == [of_sea]


def test_merging_classes_ends_a_disagreement_between_them(small):
    ann, bob = Reviewer(small, "Ann"), Reviewer(small, "Bob")
    ann.set_class("a", "dog"), bob.set_class("a", "fox")
    ann.merge_classes("fox", "dog")
    assert not disagreements(small)


def test_topic_verdicts(run):
    ann, bob = Reviewer(run.collection, "Ann"), Reviewer(run.collection, "Bob")
    for topic, first, second in [("d1", "junk", "junk"), ("d2", "meaningful", "mixed")]:
        ann.review_topic(run, topic, verdict=first), bob.review_topic(run, topic, verdict=second)
    assert agreement(run.collection)["alpha"].tolist() == [pytest.approx(0.4)]
    (dispute,) = disagreements(run.collection)
    assert (dispute.run, dispute.topic_id, dispute.field) == (run.name, "d2", "verdict")
    settle(ann, dispute, "meaningful")
    assert not disagreements(run.collection)
    assert topic_reviews(run.collection, run)["d2"].verdict == "meaningful"
