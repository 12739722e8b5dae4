"""Matching the rows of a file of histograms or embeddings to a source's items, by their ids."""

import logging
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.errors import SemilatentError
from semilatent.storage.names import keyword

_ID_NAMES = ("id", "ids", "file", "files", "__index_level_0__")  # The last is pandas's index.


def id_name(names: Iterable[str]) -> str | None:
    """Which of a file's arrays or columns holds the ids."""
    by_keyword = {keyword(name): name for name in names}
    return next((by_keyword[name] for name in _ID_NAMES if name in by_keyword), None)


def _plain(ids: Iterable[str]) -> list[str]:
    return [unicodedata.normalize("NFC", one).strip().replace("\\", "/") for one in ids]


def rows_by_id(
    path: Path, ids: list[str], items: pd.DataFrame, must_match: bool = True
) -> np.ndarray:
    """For each item, its row in the file, or -1. The file's ids are those of items, or of files."""
    index = pd.Index(_plain(ids), dtype=object)
    if not index.is_unique:
        raise SemilatentError(f"{path.name} has the id {index[index.duplicated()][0]!r} twice.")
    rows = index.get_indexer(_plain(items["id"].tolist()))
    if (rows < 0).all():
        rows = np.where(items["file"] == "", -1, index.get_indexer(_plain(items["file"].tolist())))
    n_lacking = int((rows < 0).sum())
    if n_lacking == len(rows) and must_match:
        raise SemilatentError(
            f"No id in {path.name} is an item's. It has ids such as {ids[:2]}, and the items "
            f"have {items['id'].tolist()[:2]}."
        )
    if 0 < n_lacking < len(rows):
        logging.getLogger(__name__).warning(
            "%d of %d items are not in %s, such as %r.",
            *(n_lacking, len(rows), path.name, items["id"].iat[rows.argmin()]),
        )
    return rows
