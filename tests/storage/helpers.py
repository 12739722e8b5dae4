"""Small synthetic sources, and a way to compare collections."""

import wave

import numpy as np
from PIL import Image


def write_image(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(blocks).resize((64, 64), Image.Resampling.NEAREST).save(path, "PNG")
    return path


def write_sound(path, seed, seconds=0.5):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(seed).normal(0, 3000, int(16000 * seconds))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(noise.astype("<i2").tobytes())
    return path


def sound_folders(folder, per_class=5, first_seed=0):
    for number in range(first_seed, first_seed + 2 * per_class):
        write_sound(folder / ("bird", "rain")[number % 2] / f"{number}.wav", number)
    return folder


def write_table(folder, text, name="items.csv"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def attributes_of(collection, position=None):
    """{attribute: [1, 0 or None for each item]}"""
    labels = collection.labels(position)
    columns = ([None if np.isnan(x) else int(x) for x in column] for column in labels.attributes.T)
    return dict(zip(labels.attribute_names, columns, strict=True))


def content_of(collection):
    """All that a model or a page would read, but for where the files are."""
    labels = collection.labels()
    return {
        "items": collection.items.drop(columns="file").to_csv(),
        "metadata": collection.metadata.to_csv(),
        "classes": list(labels.classes),
        "attributes": attributes_of(collection),
        "per_class": dict(zip(labels.attribute_names, labels.per_class.tolist(), strict=True)),
        "modalities": collection.modalities,
        "counts": {m: collection.counts(m).toarray().tolist() for m in collection.modalities},
    }
