"""Antialiased flat shapes. A point is a complex number: x to the right, y down."""

import cmath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL import Image, ImageColor, ImageDraw

WIDTH, HEIGHT = 320, 180  # of the picture, in drawing units
PIXELS_PER_UNIT = 1.2
OVERSAMPLING = 4

Colour = tuple[int, ...]  # RGB, or RGBA on an opaque sheet
Option = TypeVar("Option")


def colours(codes: str) -> tuple[Colour, ...]:
    """Colours from hexadecimal codes that spaces separate."""
    return tuple(ImageColor.getrgb(f"#{code}") for code in codes.split())


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from the first to the second."""
    return tuple(round(a + (b - a) * share) for a, b in zip(first, second, strict=True))


def pick(rng: np.random.Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def arc(
    centre: complex, across: float, down: float, start: float = 0, end: float = 360
) -> list[complex]:
    """Points on an ellipse, from one angle to another in degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 33))
    return (centre + across * np.cos(angles) + 1j * down * np.sin(angles)).tolist()


@dataclass(frozen=True)
class Pen:
    """Draws on a sheet through a shift, a turn and a scale."""

    draw: ImageDraw.ImageDraw
    origin: complex
    factor: complex

    def at(self, origin: complex, scale: float = 1, turn: float = 0) -> "Pen":
        """A pen whose zero is at `origin`, turned clockwise by `turn` radians."""
        return Pen(
            self.draw, self.origin + origin * self.factor, self.factor * cmath.rect(scale, turn)
        )

    def _pixels(self, points: Iterable[complex]) -> list[tuple[float, float]]:
        placed = (self.origin + point * self.factor for point in points)
        return [(point.real, point.imag) for point in placed]

    def shape(self, points: Iterable[complex], colour: Colour) -> None:
        self.draw.polygon(self._pixels(points), fill=colour)

    def disc(self, centre: complex, radius: float, colour: Colour) -> None:
        self.draw.circle(self._pixels([centre])[0], radius * abs(self.factor), fill=colour)

    def oval(self, centre: complex, across: float, down: float, colour: Colour) -> None:
        self.shape(arc(centre, across, down), colour)

    def box(self, first: complex, last: complex, colour: Colour) -> None:
        corners = [first, complex(last.real, first.imag), last, complex(first.real, last.imag)]
        self.shape(corners, colour)

    def stroke(self, points: Sequence[complex], width: float, colour: Colour) -> None:
        """A line with round ends and corners."""
        self.draw.line(self._pixels(points), fill=colour, width=round(width * abs(self.factor)))
        for point in points:
            self.disc(point, width / 2, colour)

    def glow(self, centre: complex, radius: float, colour: Colour) -> None:
        """A soft halo. It needs an opaque sheet."""
        for share in (1, 0.8, 0.62, 0.46):
            self.disc(centre, radius * share, (*colour, 20))


class Sheet:
    """An oversampled surface that covers a rectangle given in drawing units."""

    def __init__(self, first: complex, last: complex, opaque: bool = False) -> None:
        size = (last - first) * PIXELS_PER_UNIT
        self.image = Image.new(
            "RGB" if opaque else "RGBA",
            (round(size.real) * OVERSAMPLING, round(size.imag) * OVERSAMPLING),
        )
        factor = PIXELS_PER_UNIT * OVERSAMPLING
        self.pen = Pen(ImageDraw.Draw(self.image, "RGBA"), -first * factor, factor)
        self.corner = first

    def finish(self) -> "Sprite":
        return Sprite(self.image.reduce(OVERSAMPLING), self.corner)


@dataclass(frozen=True)
class Sprite:
    """A finished drawing, with the place of its top left corner."""

    image: Image.Image
    corner: complex

    def stamp(self, frame: Image.Image, place: complex = 0) -> None:
        corner = (place + self.corner) * PIXELS_PER_UNIT
        frame.paste(self.image, (round(corner.real), round(corner.imag)), self.image)
