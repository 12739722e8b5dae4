"""From a collection to the items of an experiment, and what identifies them."""

import hashlib
import json
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from semilatent.errors import SemilatentError
from semilatent.experiments.cells import Cell, Scope
from semilatent.experiments.data import Dataset, Draw
from semilatent.experiments.protocols import PROTOCOLS
from semilatent.inference.corpus import best_layout, is_present
from semilatent.models.inputs import check_labels
from semilatent.models.kernel import choose_landmarks
from semilatent.models.modalities import TEXT, media_of
from semilatent.storage.collection import Collection
from semilatent.storage.experiment import ExperimentSettings
from semilatent.workflows.ontology import chosen_attributes, chosen_modalities

MOST_ITEMS = 6000  # the χ² kernel is exact, so its cost grows with the square of this
FEWEST_ITEMS = 8


class ExperimentData:
    """The labels are read at once, and the words only by `load`."""

    def __init__(self, collection: Collection, settings: ExperimentSettings) -> None:
        self.collection = collection
        chosen = chosen_modalities(collection, settings.modalities)
        self.media = media_of(chosen)
        self.has_text = TEXT in collection.modalities and TEXT not in self.media
        target = collection.column_name(settings.target)
        self.settings = replace(settings, modalities=self.media, target=target)
        is_test = collection.column("split") == "test"
        classes, values = self._labels(is_test)
        _, known = check_labels(len(is_test), classes, values, collection.column("group"))
        self.rows = choose_landmarks(known.classes >= 0, np.random.default_rng(0), MOST_ITEMS)
        self.known, self.is_test = known[self.rows], is_test[self.rows]
        self.draw = Draw(self.known, self.is_test, settings.seed, 0)
        self.fingerprint = self._fingerprint(classes, values)

    def _labels(self, is_test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As in training, no test label counts that was changed on a model's suggestion."""
        collection, target = self.collection, self.settings.target
        labels = collection.labels()
        names = set(chosen_attributes(labels, self.settings.attributes, ~is_test))
        kept = np.array([name in names for name in labels.attribute_names], bool)
        unprompted = collection.labels(labels.position, suggested=False).attributes
        now, before = (collection.column(target, labels.position, s) for s in (True, False))
        values = np.where(is_test[:, None], unprompted, labels.attributes)[:, kept]
        return np.where(is_test, before, now), values

    def _fingerprint(self, classes: np.ndarray, values: np.ndarray) -> str:
        collection = self.collection
        codebooks = [
            collection.modality(n).codebook for n in [*self.media, *[TEXT] * self.has_text]
        ]
        words = [(one, collection.manifest.word_shards.get(one)) for one in codebooks]
        facts = [version("semilatent"), collection.manifest.generation, words, classes.tolist()]
        digest = hashlib.blake2b(json.dumps(facts).encode(), digest_size=12)
        for array in (np.nan_to_num(values, nan=-1), self.known.groups, self.is_test):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()

    def sizes(self, name: str) -> list[int]:
        default = PROTOCOLS[name].sizes
        return sorted(set(default and (self.settings.sizes or default)))

    def plan(self, name: str) -> list[Cell]:
        """An experiment's cells. The error of one that cannot run begins "it needs"."""
        if len(self.draw.trained) < FEWEST_ITEMS:
            raise SemilatentError(f"it needs {FEWEST_ITEMS} training items and some to test on")
        scope = Scope(self.draw, self.media, self.has_text, self.sizes(name))
        return list(PROTOCOLS[name].plan(scope))

    def obstacle(self, name: str) -> str:
        """Why an experiment cannot run here, or "" if it can."""
        try:
            self.plan(name)
        except SemilatentError as error:
            return str(error)
        return ""

    def refusal(self, name: str, reason: object) -> str:
        return f"{name} cannot run on {self.collection.name}: {str(reason).rstrip('.')}."

    def notes(self, name: str) -> list[str]:
        draw, n_items = self.draw, len(self.collection.items)
        notes = [
            f"{len(draw.trained):,} training and {len(draw.tested):,} test items of"
            f" {len(draw.seen)} classes, with {self.known.attributes.shape[1]} attributes."
        ]
        if n_items > len(self.rows):
            notes.append(f"They are from a random {len(self.rows):,} of {n_items:,} items.")
        if not self.is_test[draw.tested].any():
            notes.append("Each repeat tests on another fifth of the training split.")
        scope = Scope(draw, self.media, self.has_text, ())
        if PROTOCOLS[name].has_new_classes and scope.can_transfer:
            is_own = draw.targets[0] in draw.unseen
            how = "that only the test split has" if is_own else "drawn anew in each repeat"
            notes.append(f"The new classes are {len(draw.targets)} {how}.")
        return notes

    def load(self) -> Dataset:
        names = [*self.media, *[TEXT] * self.has_text]
        counts = {name: best_layout(self.collection.counts(name)[self.rows]) for name in names}
        for name in self.media:
            if not is_present(counts[name])[~self.is_test].any():
                raise SemilatentError(f"No training item has any words of {name}: leave it out.")
        text = counts.pop(TEXT) if self.has_text else None
        return Dataset(counts, text, self.known, self.is_test)
