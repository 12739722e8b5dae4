"""Items as a run sees them when it looks for new classes: its own, or those of any source."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from os import PathLike
from typing import IO

import numpy as np
import pandas as pd

from semilatent.analysis.topics import topic_weights
from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Source, is_present, row_blocks
from semilatent.models.class_space import ClassSpace
from semilatent.models.modalities import in_memory, media_of
from semilatent.models.shots import few_shot_features
from semilatent.parallel import ordered_map
from semilatent.progress import Progress, silent
from semilatent.storage.run import Run
from semilatent.workflows.model_inputs import collection_inputs
from semilatent.workflows.predicting import predict
from semilatent.workflows.run_context import cached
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
    inputs: Callable[[], Mapping[str, Source]]  # reads their words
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
    inputs = partial(collection_inputs, collection, run.modalities)

    def place() -> dict[str, np.ndarray]:
        return {"places": run.model.places(inputs()).astype(np.float16)}

    places = cached(run, "places", place)["places"][: len(run.items)].astype(np.float32)
    return Placed(
        pd.Index(run.items["id"], dtype=object),
        places,
        _has_media(run, found.shares),
        space.familiarity(places),
        found.attribute_probabilities,
        found.class_probabilities,
        found.weights,
        inputs,
    )


def shot_features(run: Run, items: Placed, rows: np.ndarray) -> Iterator[np.ndarray]:
    """What the estimators' `few_shot` compares. They are wide, so they come in blocks of rows."""
    assert run.model.heads is not None
    space, experts, inputs = space_of(run), run.model.heads.kernel_experts, items.inputs()
    blocks = (in_memory(inputs, rows[block]) for block in row_blocks(len(rows), 400) if len(rows))
    return ordered_map(partial(few_shot_features, space, experts), blocks)


def _has_media(run: Run, shares: dict[str, np.ndarray]) -> np.ndarray:
    return np.any([is_present(shares[name]) for name in media_of(run.modalities)], axis=0)


def source_items(run: Run, source: str | PathLike[str], progress: Progress = silent) -> Placed:
    """Any source that `import` takes, read with the run's codebooks."""
    space, found = space_of(run), predict(run, source, progress)
    reading, places = found.reading, run.model.places(found.inputs)
    return Placed(
        pd.Index(found.ids, dtype=object),
        places,
        _has_media(run, reading.shares),
        space.familiarity(places),
        reading.answers.attributes.astype(np.float32),
        reading.answers.classes,
        topic_weights(run.topics, reading),
        lambda: found.inputs,
        found.skipped,
    )


def uploaded_items(run: Run, files: Mapping[str, IO[bytes]]) -> Placed:
    """Files by name. They do not join the collection."""
    archive = store_upload(run.collection.cache, files)
    try:
        return source_items(run, archive)
    finally:
        discard_upload(run.collection.cache, archive)
