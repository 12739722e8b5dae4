"""A report's pictures, sounds and films, as data addresses, within a budget of bytes."""

import base64
import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.features.modalities import sense_of
from semilatent.media.excerpts import pictures_at, sound_between
from semilatent.media.snippets import as_mp3, as_mp4
from semilatent.storage.run import Run
from semilatent.workflows.item_facts import span_of_item
from semilatent.workflows.word_media import N_WORDS, word_sheet, word_sound

_POSTER_SIDE = 224
_RATE, _CLIP_SECONDS = 22_050, 4.0
_FRAME_RATE = 10


@dataclass(frozen=True)
class Sheet:
    picture: str
    sounds: list[str | None]  # One for each row of a sheet of sounds


class Media:
    """What cannot be read, or comes after the budget is spent, is None, and is counted."""

    def __init__(self, run: Run, budget: int) -> None:
        self._run, self._collection, self._left = run, run.collection, budget
        self.n_unread = self.n_over = 0

    def _address(self, kind: str, content: bytes) -> str | None:
        address = f"data:{kind};base64,{base64.b64encode(content).decode()}"
        self._left -= len(address)
        return address if self._has_room() else None

    def _has_room(self) -> bool:
        self.n_over += self._left < 0
        return self._left >= 0

    def poster(self, item_id: str) -> str | None:
        stored = self._collection.poster(item_id)
        if stored is None or not self._has_room():
            return None
        picture, content = Image.open(io.BytesIO(stored)), io.BytesIO()
        picture.thumbnail((_POSTER_SIDE, _POSTER_SIDE))
        picture.save(content, "WEBP", quality=72, method=1)
        return self._address("image/webp", content.getvalue())

    def clip(self, item_id: str) -> str | None:
        """The middle of an item's sound."""
        row = self._collection.rows_of([item_id])[0]
        if not self._collection.items["has_sound"].iat[row] or not self._has_room():
            return None
        return self._middle(item_id, self._sound)

    def film(self, item_id: str) -> str | None:
        """The middle of a video, as silent pictures that keep time with its `clip`."""
        row = self._collection.rows_of([item_id])[0]
        if self._collection.items["kind"].iat[row] != "video" or not self._has_room():
            return None
        return self._middle(item_id, self._film)

    def _middle(self, item_id: str, cut: Callable[[Path, float, float], str | None]) -> str | None:
        start, end = span_of_item(self._collection, item_id)
        start = max(start, (start + end - _CLIP_SECONDS) / 2)
        with suppress(SemilatentError):
            if file := self._collection.media_path(item_id):
                return cut(file, start, min(end, start + _CLIP_SECONDS))
        self.n_unread += 1
        return None

    def _film(self, file: Path, start: float, end: float) -> str | None:
        times = start + np.arange(max(1, round((end - start) * _FRAME_RATE))) / _FRAME_RATE
        pictures = pictures_at(file, times.tolist(), _POSTER_SIDE)
        return self._address("video/mp4", as_mp4(pictures, _FRAME_RATE))

    def _sound(self, file: Path, start: float, end: float) -> str | None:
        samples = sound_between(file, start, end, _RATE)
        return self._address("audio/mpeg", as_mp3(samples, _RATE)) if len(samples) else None

    def sheet(self, topic: Topic, modality: str) -> Sheet | None:
        if not self._has_room():
            return None
        try:
            picture = self._address(
                "image/webp", word_sheet(self._run, topic, modality).read_bytes()
            )
        except (SemilatentError, OSError):
            self.n_unread += 1
            return None
        rows = range(N_WORDS) if sense_of(modality) == "heard" else ()
        sounds = [self._word_sound(topic, modality, row) for row in rows]
        return Sheet(picture, sounds) if picture else None

    def _word_sound(self, topic: Topic, modality: str, row: int) -> str | None:
        with suppress(SemilatentError):  # A topic may have fewer words than the sheet has rows.
            return self._sound(word_sound(self._run, topic, modality, row), 0, 1)
        return None
