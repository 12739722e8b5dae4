"""What pages, previews and reports ask of a collection before they show an item's media."""

import numpy as np

from semilatent.storage.collection import Collection


def has_media_words(collection: Collection, modality: str) -> bool:
    """Whether each of its words has a place in the media, from which it can be cut."""
    found = collection.modality(modality)
    return found.origin == "media" and found.has_places


def span_of_item(collection: Collection, item_id: str) -> tuple[float, float]:
    """Where the item starts and ends in its file, in seconds."""
    row = collection.rows_of([item_id])[0]
    start, length = np.nan_to_num([collection.items[key].iat[row] for key in ("start", "duration")])
    return float(start), float(start + length)
