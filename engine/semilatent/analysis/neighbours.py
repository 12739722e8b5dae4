"""The items most like a given one, by their topics."""

import numpy as np


class Neighbours:
    """A search takes time in proportion to the items. shares: {modality: (n_items, n_rows)}."""

    def __init__(self, shares: dict[str, np.ndarray]) -> None:
        self.centres = {
            name: np.sqrt(table).sum(axis=0) / max(np.count_nonzero(table.any(axis=1)), 1)
            for name, table in shares.items()
        }
        self.units = {name: self._unit(name, table) for name, table in shares.items()}

    def _unit(self, modality: str, shares: np.ndarray) -> np.ndarray:
        centred = (np.sqrt(shares) - self.centres[modality]) * shares.any(axis=-1, keepdims=True)
        return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9)

    def likeness(self, shares: dict[str, np.ndarray]) -> np.ndarray:
        """(n_items,) the mean cosine, from −1 to 1, with one item's {modality: (n_rows,)} shares.

        The mean is over the modalities that this item has. Where another lacks one, it counts as
        unrelated there: one shared modality is weaker evidence than several.
        """
        has = [name for name, row in shares.items() if row.any()]
        total = np.zeros(len(next(iter(self.units.values()))), np.float32)
        for name in has:
            total += self.units[name] @ self._unit(name, shares[name])
        return (total / max(len(has), 1)).clip(-1, 1)
