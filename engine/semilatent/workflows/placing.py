"""Items as a run sees them when it looks for new classes: its own, or those of any source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from typing import IO

import numpy as np
import pandas as pd

from semilatent.analysis.topics import topic_weights
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import is_present
from semilatent.models.class_space import ClassSpace
from semilatent.models.modalities import media_of
from semilatent.progress import Progress, silent
from semilatent.storage.run import Run
from semilatent.workflows.encoding import encode_source
from semilatent.workflows.run_context import cached
from semilatent.workflows.trials import collection_inputs, model_inputs
from semilatent.workflows.uploads import discard_upload, store_upload


@dataclass(frozen=True, eq=False)
class Placed:
    ids: pd.Index
    places: np.ndarray  # (n_items, n_axes) in the run's `ClassSpace`
    has_media: np.ndarray  # (n_items,) without any, a place says nothing
    familiarity: np.ndarray  # (n_items,) as `ClassSpace.familiarity` gives it
    attributes: np.ndarray  # (n_items, n_attributes) probabilities
    classes: np.ndarray  # (n_items, n_classes) probabilities
    weights: np.ndarray  # (n_items, n_topics)
    skipped: list[dict[str, str]] = field(default_factory=list)  # id and reason

    def rows_of(self, ids: Sequence[str]) -> np.ndarray:
        rows = self.ids.get_indexer(pd.Index(ids, dtype=object))
        for item_id, row in zip(ids, rows, strict=True):
            if row < 0 or not self.has_media[row]:
                raise SemilatentError(f"The run has no words of media for an item {item_id!r}.")
        return rows


def space_of(run: Run) -> ClassSpace:
    if run.model.space is None:
        raise SemilatentError(
            f"{run.name} learned from no classes or attributes, so it cannot tell what makes a"
            " class. Label some items, and retrain."
        )
    return run.model.space


@lru_cache(maxsize=2)
def own_items(run: Run) -> Placed:
    """The items that the run was made with. Their places are worked out once, and kept."""
    space, found, collection = space_of(run), run.findings, run.collection

    def place() -> dict[str, np.ndarray]:
        inputs = collection_inputs(collection, run.modalities)
        return {"places": run.model.places(inputs).astype(np.float16)}

    places = cached(run, "places", place)["places"][: len(run.items)].astype(np.float32)
    return Placed(
        pd.Index(run.items["id"], dtype=object),
        places,
        _has_media(run, found.shares),
        space.familiarity(places),
        found.attribute_probabilities,
        found.class_probabilities,
        found.weights,
    )


def _has_media(run: Run, shares: dict[str, np.ndarray]) -> np.ndarray:
    return np.any([is_present(shares[name]) for name in media_of(run.modalities)], axis=0)


def source_items(run: Run, source: str | PathLike[str], progress: Progress = silent) -> Placed:
    """Any source that `import` takes, read with the run's codebooks."""
    space = space_of(run)
    encoded = encode_source(run.collection, source, run.summary.codebooks, progress)
    if not encoded.ids:
        first = "".join(f" {one['id']}: {one['reason']}" for one in encoded.skipped[:1])
        raise SemilatentError(f"No item can be read.{first}")
    inputs = model_inputs(encoded.counts, encoded.vectors)
    counts = {name: inputs[name] for name in run.model.widths}
    reading, places = run.model.read(counts), run.model.places(counts)
    return Placed(
        pd.Index(encoded.ids, dtype=object),
        places,
        _has_media(run, reading.shares),
        space.familiarity(places),
        reading.answers.attributes.astype(np.float32),
        reading.answers.classes,
        topic_weights(run.topics, reading),
        encoded.skipped,
    )


def uploaded_items(run: Run, files: Mapping[str, IO[bytes]]) -> Placed:
    """Files by name. They do not join the collection."""
    archive = store_upload(run.collection.cache, files)
    try:
        return source_items(run, archive)
    finally:
        discard_upload(run.collection.cache, archive)
