"""Joining a source's items to those that a collection has. Nothing here writes."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from semilatent.errors import SemilatentError
from semilatent.media.probe import MediaInfo
from semilatent.storage.collection import Collection
from semilatent.storage.manifest import ITEM_SCHEMA, METADATA_PREFIX, Manifest, Modality, Root
from semilatent.storage.names import fold, keys_of
from semilatent.storage.shards import MEDIA_FACTS, WordShards, take_rows
from semilatent.storage.sources.cells import mapped
from semilatent.storage.sources.paths import loose_path
from semilatent.storage.sources.source import Source
from semilatent.storage.sources.spans import span_suffix
from semilatent.storage.splitting import complete_split, group_names
from semilatent.workflows.encoding_media import NOTHING_TO_DESCRIBE
from semilatent.workflows.importing.files import FileChecks

_OTHER_FILE = "The collection has another file under this id. Rename it, or give it a new id."
_OTHER_COUNTS = "The collection has other histograms under this id. Give it a new id."
_NO_SUCH_ID = " The collection has no item of this id."
_LOCATION = ["root", "path"]
_MEDIA = ["file", "file_key", "media_key", "start", "end", *_LOCATION]
_NO_MEDIA = {"duration": 0.0, "width": 0, "height": 0, "has_sound": False, "playable": False}

_logger = logging.getLogger(__name__)


class Merge:
    """The collection's items as they will be. Earlier items keep their rows and their split."""

    def __init__(
        self, folder: Path, before: Collection | None, manifest: Manifest, source: Source
    ) -> None:
        self.folder, self.before, self.manifest, self.source = folder, before, manifest, source
        self.earlier = before.records if before else ITEM_SCHEMA.empty_table().to_pandas()
        self.items = self.earlier
        # For each of the source's items: its row, or -1, and the reason if it is skipped.
        self.rows = _known_rows(self.earlier, source.items)
        self.reasons = np.full(len(self.rows), "", object)

    def _skip(self, which: np.ndarray, reasons: np.ndarray | str) -> None:
        self.rows[which], self.reasons[which] = -1, reasons

    def listed_shards(self, version: str) -> WordShards:
        """For words that go by id: a stopped import of another source may have had the same."""
        names = self.manifest.word_shards.get(version, [])
        return WordShards(self.folder / "words" / version, names)

    def skip_other_counts(self, modality: Modality) -> None:
        """Two sources may number their items alike. The later one must not relabel the earlier."""
        if (self.rows < 0).all():
            return
        shards, all_keys = self.listed_shards(modality.codebook), self.earlier["id_key"].to_numpy()
        for items, counts in self.source.histograms[modality.name].parts(modality):
            known = np.flatnonzero((self.rows[items] >= 0) & (np.diff(counts.indptr) > 0))
            keys = all_keys[self.rows[items[known]]]
            differs = shards.some_counts(keys, modality.n_words) != take_rows(counts, known)
            is_other = (np.diff(differs.indptr) > 0) & (shards.find(keys) >= 0)
            self._skip(items[known[is_other]], _OTHER_COUNTS)

    def join(self, files: FileChecks, has_words: np.ndarray) -> None:
        """`has_words` marks the source's items that come with histograms or embeddings."""
        incoming = self.source.items.assign(file_key=files.keys, root=np.int32(-1))
        if files.keys.any():
            incoming.loc[files.keys != 0, "root"] = self._root_number()
        incoming = self._with_stored_names(incoming)
        metadata = [name for name in incoming if name.startswith(METADATA_PREFIX)]
        self.items = self.earlier.assign(**{n: "" for n in metadata if n not in self.earlier})
        self._update_files(incoming)
        for column in ("text", "given_group", *metadata):
            self._update([column], incoming, (incoming[column] != "").to_numpy())
        failed = (self.rows < 0) & (files.reasons != "") & ~has_words
        self._skip(failed, files.reasons[failed])
        empty = ((incoming["file"] == "") & (incoming["text"] == "")).to_numpy() & ~has_words
        self._skip((self.rows < 0) & (self.reasons == "") & empty, NOTHING_TO_DESCRIBE)
        if self.before:
            self.reasons[failed | (self.reasons == NOTHING_TO_DESCRIBE)] += _NO_SUCH_ID
        self._append(incoming)
        self._add_keys()
        if self.before is None and (incoming["split"] == "").all():
            self._train_one_of_each_kind(files.infos)
        self._split()

    def _root_number(self) -> int:
        root = Root.of(self.source.root.resolve(), self.folder)
        if root not in self.manifest.roots:
            self.manifest.roots.append(root)
        return self.manifest.roots.index(root)

    def forget_unused_root(self) -> None:
        n_earlier = len(self.before.manifest.roots) if self.before else 0
        if self.items["root"].max() < n_earlier:
            del self.manifest.roots[n_earlier:]

    def _with_stored_names(self, incoming: pd.DataFrame) -> pd.DataFrame:
        stored = {fold(name): name for name in self.earlier}
        return incoming.rename(columns=lambda name: stored.get(fold(name), name))

    def _update(self, columns: list[str], incoming: pd.DataFrame, which: np.ndarray) -> None:
        which = which & (self.rows >= 0)
        for column in columns if which.any() else ():
            self.items.loc[self.rows[which], column] = incoming[column].to_numpy()[which]

    def _update_files(self, incoming: pd.DataFrame) -> None:
        """An id keeps its file, which may have moved, or been edited where it is."""
        known = np.flatnonzero((self.rows >= 0) & (incoming["file_key"] != 0))
        old, new = self.earlier.iloc[self.rows[known]], incoming.iloc[known]
        columns = ["file_key", *_LOCATION]
        differs = (old[columns].to_numpy() != new[columns].to_numpy()).any(axis=1)
        moved, replaced, other = (np.zeros(len(self.rows), bool) for _ in range(3))
        pairs = (table[differs].itertuples() for table in (old, new))
        for was, now in zip(*pairs, strict=True):
            place = self.path_of(was.root, was.path)
            if was.file_key == now.file_key:
                moved[now.Index] = place is None
            elif was.root < 0 or place == self.path_of(now.root, now.path):
                replaced[now.Index] = True
            else:
                other[now.Index] = True
        self._skip(other, _OTHER_FILE)
        self._update(_LOCATION, incoming, moved)
        self._update(["file", *columns], incoming, replaced)
        spanned = (incoming["start"].notna() & (incoming["file_key"] != 0)).to_numpy()
        self._update(["start", "end"], incoming, spanned)

    def path_of(self, root: int, path: str) -> Path | None:
        return None if root < 0 else self.manifest.roots[root].find(path, self.folder)

    def _append(self, incoming: pd.DataFrame) -> None:
        new = (self.rows < 0) & (self.reasons == "")
        self.rows[new] = len(self.earlier) + np.arange(new.sum())
        added = incoming[new].assign(id_key=keys_of(incoming["id"][new].tolist()))
        blanks = {name: "" for name in self.items if name not in added}
        added = added.assign(**blanks | _NO_MEDIA | {"media_key": 0, "text_key": 0})
        self.items = pd.concat([self.items, added[self.items.columns]], ignore_index=True)

    def _add_keys(self) -> None:
        columns = (self.items[name].tolist() for name in ("file_key", "start", "end"))
        self.items["media_key"] = keys_of(
            f"{key}{span_suffix(start, end)}" if key else ""
            for key, start, end in zip(*columns, strict=True)
        )
        self.items["text_key"] = keys_of(self.items["text"].tolist())

    def _train_one_of_each_kind(self, infos: dict[int, MediaInfo]) -> None:
        """Words are learnt from training items, so the only clip with sound must be one."""
        kinds = {key: f"{info.kind} {info.has_sound}" for key, info in infos.items()}
        by = [self.items["file_key"].map(lambda key: kinds.get(key, "")), self.items["text"] != ""]
        self.items.loc[self.items["id_key"].groupby(by).idxmin().to_numpy(), "split"] = "train"

    def _split(self) -> None:
        kept, given = self.rows >= 0, self.source.items["split"].to_numpy(object)
        classes = np.full(len(self.items), "", object)
        if self.before:
            classes[: len(self.earlier)] = [name or "" for name in self.before.column("class")]
        labelled = kept & (self.source.labels.classes != "")
        classes[self.rows[labelled]] = self.source.labels.classes[labelled]
        groups = group_names(self.items)
        splits = complete_split(
            self.items["split"].to_numpy(object), groups, mapped(classes, fold), not given.any()
        )
        self.items = self.items.assign(group=groups, split=splits)
        if torn := _on_both_sides(self.items, "given_group"):
            raise SemilatentError(
                f"The group {torn[0]!r} would be in both train and test, since a collection's "
                "split is fixed. Change the table, or import it into a new collection."
            )
        if ignored := ((given[kept] != "") & (given[kept] != splits[self.rows[kept]])).sum():
            _logger.warning("%d items keep the split that they were first given.", ignored)
        if given.any() and (torn := _on_both_sides(self.items, "group")):
            _logger.warning(
                "The source's split puts one file, or copies of it, in both train and test "
                "(%d in all, such as %s).",
                len(torn),
                torn[0],
            )

    def drop_failures(self, failures: dict[int, str], has_words: np.ndarray) -> None:
        """Media that could not be decoded. An earlier item keeps what it had; a new one goes."""
        failed = self.items["media_key"].isin(list(failures)).to_numpy()
        reasons = self.items["media_key"].map(failures).to_numpy(object)
        earlier = np.flatnonzero(failed[: len(self.earlier)])
        for column in _MEDIA if len(earlier) else ():
            self.items.loc[earlier, column] = self.earlier[column].to_numpy()[earlier]
        dropped = failed & (np.arange(len(failed)) >= len(self.earlier))
        dropped[self.rows[has_words & (self.rows >= 0)]] = False
        affected = (self.rows >= 0) & dropped[self.rows]
        self._skip(affected, reasons[self.rows[affected]])
        self.rows = np.where(self.rows < 0, -1, np.cumsum(~dropped)[self.rows] - 1)
        self.items = self.items[~dropped].reset_index(drop=True)

    def describe_media(self, facts: pa.Table) -> None:
        """`facts` are those of each item's whole file. An item's duration is that of its span."""
        found = facts.to_pandas()
        wordless = np.where(self.items["text"] != "", "text", "counts")
        if any(modality.origin == "counts" for modality in self.manifest.modalities.values()):
            wordless[:] = "counts"
        found["kind"] = found["kind"].where(found["kind"].notna(), wordless)
        end = np.fmin(found["duration"].fillna(0), self.items["end"])
        found["duration"] = (end - self.items["start"].fillna(0)).clip(lower=0)
        found = found.fillna(_NO_MEDIA)
        for name in MEDIA_FACTS:
            self.items[name] = found[name].astype(self.earlier[name].dtype)

    def skipped(self) -> list[dict[str, str]]:
        """What this source could not give, after what other sources could not."""
        ids, origin = self.source.items["id"], self.source.path.as_uri()
        seen = set(ids.tolist()) if self.manifest.skipped else set()
        others = [s for s in self.manifest.skipped if s["source"] != origin and s["id"] not in seen]
        which = self.reasons != ""
        pairs = zip(ids[which].tolist(), self.reasons[which], strict=True)
        return others + [{"id": name, "reason": why, "source": origin} for name, why in pairs]


def _known_rows(earlier: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    """Each item's row, or -1. An id that is a file's path may be spelled as any system would."""
    rows = pd.Index(earlier["id"]).get_indexer(items["id"])
    by_path = earlier["id"][earlier["id"] == earlier["file"]]
    unsure = (rows < 0) & ((items["file"] == "") | (items["file"] == items["id"])).to_numpy()
    if len(by_path) and unsure.any():
        spellings = by_path.map(loose_path).drop_duplicates(keep=False)
        found = items["id"][unsure].map(loose_path).map(pd.Series(spellings.index, spellings))
        found = found.dropna().drop_duplicates(keep=False).astype(int)
        # Where letter case does tell two files apart, the source has found another one.
        paths, stored = items["path"][found.index].tolist(), earlier["path"][found].tolist()
        is_same = [path in ("", was) for path, was in zip(paths, stored, strict=True)]
        found = found[np.array(is_same, bool) & ~found.isin(rows)]
        rows[found.index] = found
    return rows


def _on_both_sides(items: pd.DataFrame, column: str) -> list[str]:
    train, test = (
        set(items[column][items["split"] == side].tolist()) for side in ("train", "test")
    )
    return sorted(train & test - {""})
