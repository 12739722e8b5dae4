"""The kinds of word, and which media have them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from collections.abc import Collection

    from semilatent.media.probe import MediaInfo

Sense = Literal["seen", "moving", "heard", "text", "other"]

_SENSES: dict[str, Sense] = {
    "sift": "seen",
    "stip": "moving",
    "mfcc": "heard",
    "colour": "seen",
    "dino": "seen",
    "text": "text",
}
MEDIA_MODALITIES = tuple(name for name in _SENSES if name != "text")
CLASSIC_MODALITIES = tuple(name for name in MEDIA_MODALITIES if name != "dino")


def sense_of(name: str) -> Sense:
    """How a modality is perceived. Ready-made histograms with other names are "other"."""
    return _SENSES.get(name.lower(), "other")


def applies(modality: str, info: MediaInfo) -> bool:
    """Whether such a file can have words of this modality."""
    sense = sense_of(modality)
    return (
        (sense == "seen" and info.kind != "sound")
        or (sense == "moving" and info.kind == "video")
        or (sense == "heard" and info.has_sound)
    )


def applicable(modalities: Collection[str], info: MediaInfo) -> list[str]:
    """Those of them that such a file can have, in the usual order."""
    return [name for name in MEDIA_MODALITIES if name in modalities and applies(name, info)]
