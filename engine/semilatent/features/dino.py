"""Objects and their parts: the patch features of DINOv2, and a pooled vector for each item."""

import os
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

import cv2
import numpy as np

from semilatent.errors import SemilatentError
from semilatent.features.descriptors import (
    Descriptors,
    Family,
    Recipe,
    grid_places,
    in_families,
    joined,
)

if TYPE_CHECKING:
    from semilatent.features.dino_network import Network

RECIPE = Recipe(1, (Family(300, 128, 0.5),), n_dimensions=768)

BATCH = 8  # Pictures that the network sees at once
GRID = 16  # Patches along each side
WORDS_PER_FRAME = GRID**2 * len(RECIPE.families)
SECONDS_PER_FRAME, SECONDS_TO_LOAD = 0.12, 8.0  # Roughly, on one core
HOW_TO_INSTALL = 'pip install "semilatent[neural]"'

_PATCH = 14  # Pixels
_MOST_FRAMES, _SECONDS_APART = 12, 2.0

Still = tuple[float, np.ndarray]  # Seconds in the file, and a picture from `prepared`

_loading = threading.Lock()


def is_installed() -> bool:
    """Whether the extra is there, and is not turned off by SEMILATENT_NEURAL=0."""
    is_off = os.environ.get("SEMILATENT_NEURAL") == "0"
    return not is_off and all(find_spec(name) for name in ("torch", "transformers"))


def require() -> None:
    if not is_installed():
        raise SemilatentError(f"The modality dino needs the neural extra: {HOW_TO_INSTALL}")


def network() -> "Network":
    """The one network of this process, which the first call loads."""
    require()
    with _loading:
        from semilatent.features.dino_network import loaded

        return loaded()


def frame_count(seconds: float) -> int:
    """How many frames of a video are described."""
    return int(np.clip(round(seconds / _SECONDS_APART), 2, _MOST_FRAMES))


def prepared(picture: np.ndarray) -> np.ndarray:
    """The whole RGB picture as a square, so that nothing is cut off and any two batch together."""
    side = GRID * _PATCH
    method = cv2.INTER_AREA if max(picture.shape[:2]) > side else cv2.INTER_CUBIC
    return cv2.resize(picture, (side, side), interpolation=method)


def describe(items: Sequence[Sequence[Still]]) -> list[Descriptors]:
    """The descriptors and pooled vector of each item, from its stills."""
    pictures = np.stack([picture for stills in items for _, picture in stills])
    batches = np.split(pictures, range(BATCH, len(pictures), BATCH))
    tokens = np.concatenate([network().tokens(batch) for batch in batches])
    by_item = np.split(tokens, np.cumsum([len(stills) for stills in items])[:-1])
    return [_item(found, stills) for found, stills in zip(by_item, items, strict=True)]


def _item(tokens: np.ndarray, stills: Sequence[Still]) -> Descriptors:
    """`tokens` is (frames, 1 + patches, 384). The first of each frame stands for all of it."""
    places = grid_places(GRID, GRID, 1)
    frames = (
        in_families([patches], places + np.array([0, 0, 0, time], "f4"), np.float16)
        for patches, (time, _) in zip(tokens[:, 1:], stills, strict=True)
    )
    found = joined(frames)
    halves = tokens[:, 0].mean(axis=0), tokens[:, 1:].mean(axis=(0, 1))
    pooled = np.concatenate([half / np.linalg.norm(half) for half in halves])
    return Descriptors(found.vectors, found.places, pooled)
