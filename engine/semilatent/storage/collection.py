"""An imported collection: its items, their words and their labels."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from semilatent.errors import SemilatentError
from semilatent.inference.corpus import Stored
from semilatent.storage.files import reading
from semilatent.storage.label_commit import finish_import
from semilatent.storage.label_ledger import Ledger, read_ledger, write_ledger
from semilatent.storage.label_log import LOG, read_log, write_log
from semilatent.storage.labels import Labels, LabelState, corrections
from semilatent.storage.manifest import (
    KEY_COLUMNS,
    MANIFEST,
    METADATA_PREFIX,
    UNFINISHED,
    Manifest,
    Modality,
    read_codebook,
    read_items,
)
from semilatent.storage.names import keyword, tidy, usual_spellings
from semilatent.storage.shards import MEDIA_FACTS, MediaShards, Occurrences, WordShards

__all__ = ["Collection", "Labels", "Modality", "Occurrences", "collections_in"]

ITEM_COLUMNS = ["id", "file", "start", "end", "split", "group", "text", *MEDIA_FACTS]
MOST_TARGET_VALUES = 1000


def collections_in(workspace: str | PathLike[str]) -> list[Path]:
    """The folders in a workspace that hold a collection, damaged ones included."""
    found = (manifest.parent for manifest in Path(workspace).glob(f"[!.]*/{MANIFEST}"))
    return sorted(found, key=lambda path: path.name.casefold())


class Collection:
    """Items and words are those at the moment of opening. Labels are read afresh on each call."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.name = self.path.name
        finish_import(self.path)
        if not (self.path / MANIFEST).is_file():
            if (self.path / UNFINISHED).exists():
                raise SemilatentError(f"The import into {path} has not finished: run it again.")
            if (self.path / LOG).exists():
                raise SemilatentError(f"{path} is damaged: its {MANIFEST} is missing.")
            raise SemilatentError(f"{path} is not a collection: import a source to make one.")
        with reading(self.path):
            self._open()

    def _open(self) -> None:
        self.manifest = Manifest.read(self.path)
        self.modalities = self.manifest.modalities
        self.skipped = [{"id": one["id"], "reason": one["reason"]} for one in self.manifest.skipped]
        self.records = read_items(self.path, self.manifest.generation)
        self.items = self.records[ITEM_COLUMNS]
        metadata = self.records.loc[:, self.records.columns.str.startswith(METADATA_PREFIX)]
        self.metadata = metadata.rename(columns=lambda name: name.removeprefix(METADATA_PREFIX))
        self._media = MediaShards(self.path / "posters", self.manifest.media_shards)
        self._words = {
            version: WordShards(self.path / "words" / version, names)
            for version, names in self.manifest.word_shards.items()
        }
        self._check_files()

    @classmethod
    def of(cls, given: "Collection | str | PathLike[str]") -> "Collection":
        """The same object, or the one in this folder."""
        return given if isinstance(given, Collection) else cls(given)

    def __repr__(self) -> str:
        return f"Collection({str(self.path)!r}, {len(self.items)} items)"

    def _check_files(self) -> None:
        with read_log(self.path) as log:
            log.check()
            log.position()
        for name, one in self.modalities.items():
            if one.codebook not in self._words or one.origin not in KEY_COLUMNS:
                raise SemilatentError(f"{self.path / MANIFEST} is damaged: {name!r} has no words.")
        for shards in (self._media, *self._words.values()):
            for file in shards.paths:
                if not file.is_file():
                    raise SemilatentError(f"{self.path} is damaged: {file} is missing.")

    @property
    def cache(self) -> Path:
        """A folder for what can be made again."""
        with suppress(OSError):  # A read-only collection still opens.
            (self.path / "cache").mkdir(exist_ok=True)
        return self.path / "cache"

    @property
    def revision(self) -> Hashable:
        """Changes whenever the items or labels on the disk do."""
        stamp = (self.path / MANIFEST).stat()
        with read_log(self.path) as log:
            return self.manifest.generation, stamp.st_ino, stamp.st_mtime_ns, log.position()

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {item_id: row for row, item_id in enumerate(self.items["id"].tolist())}

    def rows_of(self, ids: Iterable[str]) -> np.ndarray:
        try:
            return np.array([self._rows[item_id] for item_id in ids], np.intp)
        except KeyError as error:
            raise SemilatentError(f"{self.name} has no item {error}.") from None

    def _cell(self, item_id: str, column: str) -> int:
        return int(self.records[column].iat[self.rows_of([item_id])[0]])

    def modality(self, name: str) -> Modality:
        if name not in self.modalities:
            choices = ", ".join(self.modalities)
            raise SemilatentError(f"{self.name} has no modality {name!r}. It has: {choices}.")
        return self.modalities[name]

    def with_codebooks(self, versions: Mapping[str, str]) -> "Collection":
        """The same items in the words that a run used, where those have since been replaced."""
        view = copy(self)
        earlier = (one for one in self.manifest.retired if versions.get(one.name) == one.codebook)
        view.modalities = self.modalities | {one.name: one for one in earlier}
        return view

    def counts(self, modality: str) -> sparse.csr_array:
        """(n_items, n_words) float32, with an all-zero row where an item lacks the modality."""
        found = self.modality(modality)
        keys = self.records[KEY_COLUMNS[found.origin]].to_numpy()
        return self._words[found.codebook].counts(keys, found.n_words)

    def stored(self, modality: str) -> Stored:
        """The same as `counts`, left on disk until some of its rows are needed."""
        found = self.modality(modality)
        keys = self.records[KEY_COLUMNS[found.origin]].to_numpy()
        return self._words[found.codebook].stored(keys, found.n_words)

    def vectors(self, modality: str) -> np.ndarray:
        """(n_items, n_dimensions) float32, all zero where an item lacks the modality."""
        found = self.modality(modality)
        keys = self.records[KEY_COLUMNS[found.origin]].to_numpy()
        return self._words[found.codebook].vectors(keys, found.n_dimensions)

    def occurrences(self, modality: str, item_id: str) -> Occurrences:
        """Where and when an item's words occur. Histograms and embeddings have no occurrences."""
        found = self.modality(modality)
        key = self._cell(item_id, KEY_COLUMNS[found.origin])
        if found.origin in ("counts", "vectors"):
            return Occurrences.none()
        return self._words[found.codebook].occurrences(key)

    def word_names(self, modality: str) -> list[str] | None:
        """The words as people wrote them, for a modality whose words have names."""
        found = self.modality(modality)
        if found.origin == "media":
            return None
        names = read_codebook(self.path, found.codebook).get("names")
        return None if names is None else names.tolist()

    def media_path(self, item_id: str) -> Path | None:
        """None if the item has no file, or if the file is no longer where it was."""
        root = self._cell(item_id, "root")
        path = self.records["path"].iat[self._rows[item_id]]
        return None if root < 0 else self.manifest.roots[root].find(path, self.path)

    def poster(self, item_id: str) -> bytes | None:
        return self._media.poster(self._cell(item_id, "media_key"))

    @contextmanager
    def ledger(self, position: int | None = None) -> Iterator[Ledger]:
        """The log replayed, to its end or to an earlier place. Keep it only within the block."""
        with read_ledger(self.path, len(self.items)) as ledger:
            last = ledger.position
            if position in (None, last):
                yield ledger
                return
        if position is None or not 0 <= position <= last:
            raise SemilatentError(f"{self.name}'s labels end at {last}, not at {position}.")
        with read_log(self.path) as log:
            ledger = Ledger(len(self.items)).catch_up(log, int(position))
        yield ledger

    def label_state(self, position: int | None = None, suggested: bool = True) -> LabelState:
        with self.ledger(position) as ledger:
            return LabelState(ledger, suggested)

    def labels(self, position: int | None = None, suggested: bool = True) -> Labels:
        """The current labels, or those at an earlier place in the log.

        Without `suggested`, they are as if no change had been made on a model's suggestion.
        """
        return self.label_state(position, suggested).labels()

    def column_name(self, name: str) -> str:
        choices = ["class", "split", "group", *self.metadata.columns]
        chosen = next((choice for choice in choices if keyword(choice) == keyword(name)), None)
        if chosen is None:
            raise SemilatentError(
                f"{self.name} has no column {name!r}. Choose from: {', '.join(choices)}."
            )
        return chosen

    def cells(self, name: str, position: int | None = None, suggested: bool = True) -> list[str]:
        """A metadata column as it was typed, with reviewers' corrections."""
        cells = self.metadata[name].tolist()
        with self.ledger(position) as ledger:
            for row, cell in corrections(ledger, name, suggested).items():
                cells[row] = cell
        return cells

    def column(self, name: str, position: int | None = None, suggested: bool = True) -> np.ndarray:
        """(n_items,) objects, None for blank: class, split, group or a metadata column."""
        chosen = self.column_name(name)
        if chosen == "class":
            return self.label_state(position, suggested).class_names()
        if chosen in ("split", "group"):
            return self.items[chosen].to_numpy(object)
        cells = self.cells(chosen, position, suggested)
        usual = usual_spellings(cells)
        return np.array([usual[cell] or None for cell in cells], object)

    def targets(self) -> list[str]:
        """The columns with at least two values, which repeat as categories do."""
        found = ["class"] if len(set(self.column("class")) - {None}) > 1 else []
        for name, cells in self.metadata.items():
            filled = cells[cells != ""]
            few = 2 <= filled.nunique() <= min(MOST_TARGET_VALUES, len(filled) / 2)
            if few and keyword(name) not in ("fold", "folds"):
                found.append(name)
        return found

    def prototypes(self) -> pd.DataFrame:
        """Classes by attributes, from 0 to 1 with NaN for unknown, under their present names.

        These are what AwA's continuous matrix or USAA's ontology gave. Without one it is empty.
        """
        if self.manifest.prototypes is None:
            return pd.DataFrame()
        stored = read_codebook(self.path, self.manifest.prototypes)
        with self.ledger() as ledger:
            terms = ledger.ontology
            rows, columns = (
                [terms.name(terms.find(field, name)) for name in stored[field].tolist()]
                for field in ("class", "attribute")
            )
        table = pd.DataFrame(stored["values"]).groupby(pd.Series(rows), sort=False).mean()
        return table.T.groupby(pd.Series(columns), sort=False).max().T

    def subsets(self) -> dict[str, list[str]]:
        """The saved ontology subsets, by name, with their attributes as they are now called."""
        with read_log(self.path) as log, self.ledger() as ledger:
            return {
                name: list(dict.fromkeys(filter(None, map(ledger.ontology.name, terms))))
                for name, terms in log.subsets().items()
            }

    def save_subset(self, name: str, attributes: Iterable[str]) -> None:
        if not tidy(name):
            raise SemilatentError("A subset needs a name.")
        with write_ledger(self.path, len(self.items)) as (log, ledger):
            terms = [ledger.ontology.require("attribute", one) for one in attributes]
            log.save_subset(tidy(name), list(dict.fromkeys(terms)))

    def delete_subset(self, name: str) -> None:
        with write_log(self.path) as log:
            log.delete_subset(tidy(name))
