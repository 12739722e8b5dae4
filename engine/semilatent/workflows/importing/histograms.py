"""Storing ready-made histograms a block at a time, so that memory does not grow with them."""

import shutil
from pathlib import Path

import numpy as np

from semilatent.progress import Progress
from semilatent.storage.manifest import UNFINISHED, Modality, write_codebook
from semilatent.storage.shards import WordShards, take_rows
from semilatent.workflows.importing.items import Merge


def store_histograms(merge: Merge, names: list[str], progress: Progress) -> None:
    """Shards wait aside until every block has passed its checks, and each width is known."""
    room = merge.folder / UNFINISHED / "histograms"
    try:
        drafts = [_draft(merge, name, room / str(n), progress) for n, name in enumerate(names)]
        for name, (draft, width) in zip(names, drafts, strict=True):
            if name not in merge.manifest.modalities:
                _add_modality(merge, name, width)
            version = merge.manifest.modalities[name].codebook
            shards = merge.listed_shards(version)
            shards.drop_unlisted()
            shards.take_over(draft)
            merge.manifest.word_shards[version] = sorted(shards.names)
    finally:
        shutil.rmtree(room, ignore_errors=True)


def _draft(merge: Merge, name: str, folder: Path, progress: Progress) -> tuple[WordShards, int]:
    """Shards of the histograms that the collection lacks, and the number of words."""
    known = merge.manifest.modalities.get(name)
    keys, is_wanted = merge.items["id_key"].to_numpy()[merge.rows], merge.rows >= 0
    if known:
        is_wanted &= merge.listed_shards(known.codebook).find(keys) < 0
    draft, width, done = WordShards(folder, []), 0, 0
    if known and not is_wanted.any():
        return draft, known.n_words
    for items, counts in merge.source.histograms[name].parts(known):
        if len(new := np.flatnonzero(is_wanted[items] & (np.diff(counts.indptr) > 0))):
            draft.add(keys[items[new]], take_rows(counts, new))
        width, done = max(width, counts.shape[1]), done + len(items)
        progress("Reading the histograms", done, len(keys))
    return draft, width


def _add_modality(merge: Merge, name: str, width: int) -> None:
    arrays = {"n_words": np.array(width)}
    if names := merge.source.histograms[name].names:
        arrays["names"] = np.array(names, str)
    version = write_codebook(merge.folder, name, arrays)
    merge.manifest.modalities[name] = Modality(name, width, version, False, "counts")
