"""One name, colour and sign for each kind of topic and each modality, the same everywhere.

The colours read on light and dark alike, and are never shown without the name or the sign.
"""

import colorsys
import hashlib
import html
from dataclasses import dataclass

from semilatent.features.modalities import sense_of

ACCENT = "#5b5bd6"


@dataclass(frozen=True)
class Look:
    name: str
    colour: str
    icon: str  # A Material Symbols name
    help: str
    sign: str = ""  # For plain text


KINDS = {
    "attribute": Look(
        "Your attributes",
        "#3b78e7",
        "sell",
        "One topic for each attribute that you named. The paper: user-defined (UD) topics.",
        "●",
    ),
    "class": Look(
        "Class topics",
        "#b87f06",
        "category",
        "What marks a class, beyond your attributes. The paper: class-conditional (CC) topics.",
        "■",
    ),
    "discovered": Look(
        "Discovered topics",
        "#12a07c",
        "explore",
        "Patterns that nobody named. The paper: generalised free (GF) topics.",
        "◆",
    ),
    "visual": Look(
        "Visual topics",
        "#8b5cf6",
        "visibility",
        "What can be seen or heard, with the words of text that go with it.",
        "▲",
    ),
    "non-visual": Look(
        "Non-visual topics",
        "#d9652b",
        "notes",
        "Words of text that go together, but that the media do not show.",
        "▼",
    ),
}

_MODALITIES = {
    "sift": Look("Shape", "#0d9bb8", "visibility", "Edges and texture in small patches (SIFT)"),
    "colour": Look("Colour", "#d6479b", "palette", "The colours of small patches"),
    "dino": Look("Objects", "#5c9e1e", "interests", "Objects and their parts (DINOv2)"),
    "stip": Look("Motion", "#e8672e", "directions_run", "Short movements (STIP)"),
    "mfcc": Look("Sound", "#9061f0", "graphic_eq", "Moments of sound (MFCC)"),
    "text": Look("Text", "#76839b", "notes", "The words of captions and tags"),
}
_SENSES = {"seen": "is seen", "moving": "moves", "heard": "is heard", "text": "is written"}


def modality_look(name: str) -> Look:
    """A ready-made histogram keeps its own name, from which its colour is made."""
    if name.lower() in _MODALITIES:
        return _MODALITIES[name.lower()]
    shades = colorsys.hls_to_rgb(hashlib.sha256(name.encode()).digest()[0] / 256, 0.47, 0.58)
    colour = "#" + "".join(f"{round(255 * shade):02x}" for shade in shades)
    return Look(name, colour, "bar_chart", "A ready-made histogram")


def how_it_shows(modalities: list[str]) -> str:
    """Such as "Is seen and moves"."""
    ways = [*dict.fromkeys(_SENSES[s] for name in modalities if (s := sense_of(name)) in _SENSES)]
    if others := [name for name in modalities if sense_of(name) not in _SENSES]:
        ways.append(f"shows in {', '.join(others)}")
    *first, last = ways or ["shows in no modality"]
    phrase = f"{', '.join(first)} and {last}" if first else last
    return phrase[0].upper() + phrase[1:]


def literal(text: str, most: int = 28) -> str:
    """Users' text, shortened and safe in a Plotly label, which would otherwise read it as HTML."""
    short = text if len(text) <= most else f"{text[: most - 1]}…"
    return html.escape(short, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def tinted(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
