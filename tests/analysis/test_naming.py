import numpy as np

from semilatent.analysis.naming import distinct_rows


def test_topics_that_never_parted_are_listed_once():
    topics = np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.501, 0.299, 0.2], [0.4, 0.4, 0.2]])
    assert distinct_rows(topics.T, [2, 1, 0, 3]) == [2, 1, 3]
