"""A topic's top words as real patches, loops and sounds, cut from its own top items.

One modality's words are one picture, the sheet: a row for each word, and a square tile for each
example. Motion sheets are animated. A sound word's row is a spectrogram, with a WAV file beside it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.io import wavfile

from semilatent.analysis.topics import Topic
from semilatent.errors import UnreadableMediaError
from semilatent.features import mfcc
from semilatent.features.modalities import sense_of
from semilatent.media.excerpts import pictures_at, sound_between
from semilatent.storage.collection import Collection
from semilatent.storage.files import replacing
from semilatent.storage.run import Evidence, Run
from semilatent.workflows.item_facts import has_media_words, span_of_item

N_WORDS, N_EXAMPLES, TILE = 6, 4, 72
_CANDIDATES, _ITEMS = 24, 6  # Top words looked for, in this many top items
_FRAME_SIDE = 480
_PATCH_SIDES = 0.16, 0.4  # The least and most of the frame's shorter side that a tile shows
_LOOP = np.arange(-4, 4) / 12  # Seconds around a motion word
_SNIPPET = 1.0  # Seconds
_TRIED = 24  # Occurrences of a word in an item


@dataclass(frozen=True)
class Example:
    """One occurrence of a word, and its tile on the sheet."""

    row: int
    column: int
    item: str
    place: np.ndarray  # x, y, size, time


def word_sheet(run: Run, topic: Topic, modality: str) -> Path:
    """A WebP file of N_WORDS by N_EXAMPLES tiles, clear where no example was found."""
    if modality not in topic.modalities or not has_media_words(run.collection, modality):
        raise UnreadableMediaError(f"{topic.name} has no {modality} words to show.")
    path = run.cache / f"{run.topics.index(topic)}-{run.modalities.index(modality)}.webp"
    if path.exists():
        return path
    sense = sense_of(modality)
    moments = _LOOP if sense == "moving" else np.zeros(1)
    sheet = np.zeros((len(moments), N_WORDS, TILE, N_EXAMPLES, TILE, 4), np.uint8)
    found = examples(run, topic, modality, 1 if sense == "heard" else N_EXAMPLES)
    for source, span, own in _by_item(run.collection, found):
        with suppress(UnreadableMediaError):
            if sense == "heard":
                _cut_sounds(sheet, source, span, own, path)
            else:
                _cut_patches(sheet, source, span, own, moments)
    if not sheet.any():
        raise UnreadableMediaError(f"The files of {topic.name}'s top items cannot be read.")
    first, *rest = map(Image.fromarray, sheet.reshape(len(moments), N_WORDS * TILE, -1, 4))
    with replacing(path) as temporary:
        first.save(temporary, save_all=True, append_images=rest, duration=110, loop=0, method=0)
    return path


def word_sound(run: Run, topic: Topic, modality: str, row: int) -> Path:
    """The snippet whose spectrogram is in that row of the sheet."""
    path = _sound_path(word_sheet(run, topic, modality), row)
    if not path.exists():
        raise UnreadableMediaError(f"{topic.name} has no such sound.")
    return path


def examples(run: Run, topic: Topic, modality: str, per_word: int) -> list[Example]:
    """For each top word that occurs in the top items, examples from as many of them as have it."""
    present = [item for item in run.top_items(topic, 4 * _ITEMS) if run.collection.media_path(item)]
    evidence = {item: run.evidence(topic, modality, item) for item in present[:_ITEMS]}
    seen = Counter(np.concatenate([[], *(own.words for own in evidence.values())]).tolist())
    words = [word for word in run.top_words(topic, modality, _CANDIDATES) if seen[word]]
    words.sort(key=lambda word: seen[word] < per_word)  # Those that fill their row come first.
    found: list[Example] = []
    for row, word in enumerate(words[:N_WORDS]):
        ranked = [
            (rank, (number - row) % _ITEMS, item, place)  # Each word starts from another item.
            for number, (item, own) in enumerate(evidence.items())
            for rank, place in enumerate(_best_places(own, word, per_word))
        ]
        chosen = sorted(ranked, key=lambda entry: entry[:2])[:per_word]
        found += [Example(row, column, *entry[2:]) for column, entry in enumerate(chosen)]
    return found


def _best_places(evidence: Evidence, word: int, count: int) -> np.ndarray:
    """(at most count, 4) where the word occurs amid the most of the topic's other words."""
    own = evidence.places[evidence.words == word]
    own = own[:: max(1, len(own) // _TRIED)]
    distances = sum(
        ((own[:, None, axis] - evidence.places[:, axis]) / reach) ** 2
        for axis, reach in ((0, 0.12), (1, 0.12), (3, 0.4))
    )
    return own[np.argsort(-(1 / (1 + distances) ** 2) @ evidence.responsibility)[:count]]


def _by_item(
    collection: Collection, found: list[Example]
) -> Iterator[tuple[Path, tuple[float, float], list[Example]]]:
    for item in dict.fromkeys(example.item for example in found):
        if source := collection.media_path(item):
            yield source, span_of_item(collection, item), [e for e in found if e.item == item]


def _cut_patches(
    sheet: np.ndarray,
    source: Path,
    span: tuple[float, float],
    found: list[Example],
    moments: np.ndarray,
) -> None:
    times = np.clip([example.place[3] + moments for example in found], *span)
    pictures = iter(pictures_at(source, times.ravel().tolist(), _FRAME_SIDE))
    for example in found:
        for tile in sheet[:, example.row, :, example.column]:
            tile[..., :3], tile[..., 3] = _patch(next(pictures), example.place), 255


def _patch(picture: np.ndarray, place: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    side = max(1, round(min(height, width) * np.clip(place[2], *_PATCH_SIDES)))
    left = int(np.clip(place[0] * width - side / 2, 0, width - side))
    top = int(np.clip(place[1] * height - side / 2, 0, height - side))
    method = cv2.INTER_AREA if side > TILE else cv2.INTER_CUBIC
    square = picture[top : top + side, left : left + side]
    return cv2.resize(square, (TILE, TILE), interpolation=method)


def _cut_sounds(
    sheet: np.ndarray, source: Path, span: tuple[float, float], found: list[Example], path: Path
) -> None:
    for example in found:
        start = max(span[0], min(float(example.place[3]) - _SNIPPET / 2, span[1] - _SNIPPET))
        sound = np.nan_to_num(
            sound_between(source, start, min(start + _SNIPPET, span[1]), mfcc.RATE)
        )
        levels, row = mfcc.log_mel(sound), sheet[0, example.row]
        wide = mfcc.picture(levels, levels.max(), 55, (N_EXAMPLES * TILE, TILE), cv2.INTER_CUBIC)
        row[..., :3], row[..., 3] = wide.reshape(TILE, N_EXAMPLES, TILE, 3), 255
        steps = np.arange(len(sound))
        faded = sound.clip(-1, 1) * np.minimum(1, np.minimum(steps, steps[::-1]) / 300)
        with replacing(_sound_path(path, example.row)) as temporary:
            wavfile.write(temporary, mfcc.RATE, (faded * 32767).astype(np.int16))


def _sound_path(sheet: Path, row: int) -> Path:
    return sheet.with_name(f"{sheet.stem}-{row}.wav")
