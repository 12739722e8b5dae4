"""The items most like a given one, by their topics."""

import numpy as np

from semilatent.inference.corpus import row_blocks

MOST_AVERAGED = 10_000
_BLOCK = 1000  # rows, which stay in the processor's cache


def likeness(tables: dict[str, np.ndarray], shares: dict[str, np.ndarray]) -> np.ndarray:
    """(n_items,) the mean cosine, from −1 to 1, with one item's {modality: (n_rows,)} shares.

    tables: {modality: (n_items, n_rows)}. The mean is over the modalities that this item has. Where
    another lacks one, it counts as unrelated there: one shared modality is weaker evidence than
    several. It takes one pass over the items, and no index.
    """
    has = [name for name, row in shares.items() if row.any()]
    total = np.zeros(len(next(iter(tables.values()))), np.float32)
    for name in has:
        total += _cosines(tables[name], shares[name])
    return (total / max(len(has), 1)).clip(-1, 1)


def _cosines(table: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Between root shares, from their centre."""
    some = table[:: len(table) // MOST_AVERAGED + 1]
    centre = np.sqrt(some).sum(axis=0) / max(np.count_nonzero(some.any(axis=1)), 1)
    direction = (np.sqrt(shares) - centre).astype(np.float32)
    direction /= np.linalg.norm(direction) + 1e-9
    found = np.zeros(len(table), np.float32)
    for block in row_blocks(len(table), _BLOCK):
        roots = np.sqrt(table[block])
        is_present = roots @ np.ones_like(direction) > 0
        roots -= centre
        lengths = np.sqrt(np.einsum("ik,ik->i", roots, roots))
        found[block] = is_present * (roots @ direction) / (lengths + 1e-9)
    return found
