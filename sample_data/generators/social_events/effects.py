"""Things in the air for part of a clip: confetti and fireworks."""

import cmath
import math

import numpy as np
from PIL import Image

from .palettes import BRIGHTS, tint
from .pen import HEIGHT, WIDTH, Colour, Sheet, Sprite, pick
from .script import Span

BURST_SECONDS = 0.9


def burst_times(span: Span) -> np.ndarray:
    """When fireworks go off, for the picture and the sound alike."""
    return np.linspace(span[0], span[1] - BURST_SECONDS, round((span[1] - span[0]) * 1.6))


class Confetti:
    """Paper that falls through the whole picture within a span."""

    PIECES = 26

    def __init__(self, span: Span, rng: np.random.Generator) -> None:
        self.fall_seconds = 0.68 * (span[1] - span[0])
        self.starts = rng.uniform(span[0], span[1] - self.fall_seconds, self.PIECES)
        self.columns = rng.permutation(np.linspace(6, WIDTH - 6, self.PIECES))
        self.sprites = []
        for _ in range(self.PIECES):
            sheet = Sheet(-5 - 5j, 5 + 5j)
            sheet.pen.at(0, turn=rng.uniform(0, 3)).box(-4 - 2j, 4 + 2j, pick(rng, BRIGHTS))
            self.sprites.append(sheet.finish())

    def stamp(self, frame: Image.Image, time: float) -> None:
        for sprite, start, x in zip(self.sprites, self.starts, self.columns, strict=True):
            if 0 < (fallen := (time - start) / self.fall_seconds) < 1:
                sprite.stamp(frame, complex(x + 3 * math.sin(x + fallen * 8), fallen * HEIGHT))


class Fireworks:
    """Bursts in the sky, one after another."""

    def __init__(self, span: Span, rng: np.random.Generator) -> None:
        self.times = burst_times(span)
        columns = rng.permutation(np.linspace(55, WIDTH - 55, len(self.times)))
        self.places = columns + 1j * rng.uniform(32, 50, len(columns))
        self.colours = [tint(pick(rng, BRIGHTS), 0.3) for _ in columns]

    def stamp(self, frame: Image.Image, time: float) -> None:
        for start, place, colour in zip(self.times, self.places, self.colours, strict=True):
            if 0 < (age := (time - start) / BURST_SECONDS) < 1:
                _draw_burst(age, colour).stamp(frame, place)


def _draw_burst(age: float, colour: Colour) -> Sprite:
    sheet = Sheet(-44 - 44j, 44 + 44j)
    reach, width = 39 * (1 - (1 - age) ** 2.2), 2.4 * (1 - age**3)
    for ray in range(14):
        tip = cmath.rect(reach, ray * cmath.tau / 14)
        sheet.pen.stroke([tip * (0.4 + 0.55 * age), tip], width, colour)
        sheet.pen.disc(tip * cmath.rect(0.6, cmath.pi / 14), width * 0.6, tint(colour, 0.8))
    return sheet.finish()
