"""Topics followed from run to run, and the reviews that go with them."""

import numpy as np
import pandas as pd

from semilatent.analysis.lineage import clear_matches, item_correlations
from semilatent.analysis.similarity import cosines
from semilatent.storage.run import Run
from semilatent.workflows.comparing import common_modalities

MOST_ITEMS = 20_000


def match_runs(earlier: Run, later: Run) -> dict[str, tuple[str, float]]:
    """{later topic id: (earlier topic id, similarity)}, one to one, for clear matches only.

    Topics of any kind are matched by what they hold, never by name.
    """
    by_words = cosines(earlier.topic_set, later.topic_set, common_modalities(earlier, later))
    theirs = pd.Index(earlier.items["id"]).get_indexer(later.items["id"])
    ours = np.flatnonzero(theirs >= 0)
    ours = ours[:: len(ours) // MOST_ITEMS + 1]
    by_items = item_correlations(
        earlier.findings.weights[theirs[ours]], later.findings.weights[ours]
    )
    return {
        later.topics[new].id: (earlier.topics[old].id, similarity)
        for old, new, similarity in clear_matches(by_words, by_items)
    }
