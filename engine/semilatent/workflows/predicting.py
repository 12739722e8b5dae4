"""What a run makes of items that are not in its collection."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Matrix, row_totals
from semilatent.models.fitted import Reading
from semilatent.progress import Progress, silent
from semilatent.storage.run import Run
from semilatent.workflows.encoding import EncodedItem, encode_source
from semilatent.workflows.model_inputs import model_inputs


@dataclass(frozen=True)
class Predictions:
    run: Run
    ids: list[str]
    reading: Reading
    skipped: list[dict[str, str]]  # id and reason
    items: list[EncodedItem]  # as `ids`
    inputs: dict[str, Matrix]  # what the model read

    def listing(self) -> list[dict[str, Any]]:
        summary, answers = self.run.summary, self.reading.answers
        return [
            {
                "id": item_id,
                "class": summary.classes[classes.argmax()] if len(classes) else None,
                "probability": float(classes.max()) if len(classes) else None,
                "attributes": dict(zip(summary.attributes, attributes.tolist(), strict=True)),
            }
            for item_id, classes, attributes in zip(
                self.ids, answers.classes, answers.attributes, strict=True
            )
        ]


def predict(
    run: Run | str | PathLike[str],
    source: str | PathLike[str],
    progress: Progress = silent,
    *,
    embeddings: str | PathLike[str] | None = None,
) -> Predictions:
    """Read any source that `import` takes, with the run's own codebooks. Nothing is written.

    An item with none of the run's modalities is skipped: an answer would be a blind guess.
    """
    run = Run.of(run)
    encoded = encode_source(run.collection, source, run.summary.codebooks, progress, embeddings)
    has_words = np.any([row_totals(matrix) > 0 for matrix in encoded.counts.values()], axis=0)
    ids, reason = np.array(encoded.ids, object), f"it has none of {', '.join(run.modalities)}"
    skipped = [*encoded.skipped, *({"id": name, "reason": reason} for name in ids[~has_words])]
    if not has_words.any():
        first = "".join(f" {one['id']}: {one['reason']}" for one in skipped[:1])
        raise SemilatentError(f"No item can be predicted.{first}")
    inputs = model_inputs(encoded.counts, encoded.vectors)
    counts = {name: inputs[name][has_words] for name in run.model.widths}
    items = [encoded.items[row] for row in np.flatnonzero(has_words)]
    return Predictions(run, ids[has_words].tolist(), run.model.read(counts), skipped, items, counts)
