"""Landscapes: sky, hills, houses, trees and the ground."""

import numpy as np

from .palettes import CREAM, GOLD, WOOD, Palette, shade, tint
from .pen import HEIGHT, WIDTH, Colour, Pen, arc, colours, mix, pick

_FRONTS = colours("f3b49f f8dc9c a9d3cd f6efe0 e79a8e b9c0e8")
_ROOFS = colours("b9574f 55608f 8a5a63")


def draw_landscape(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    """Everything behind the horizon."""
    for row in range(int(horizon) + 1):
        colour = mix(palette.sky, palette.haze, min(1, row / (horizon - 20)) ** 1.3)
        pen.box(row * 1j, WIDTH + (row + 1) * 1j, colour)
    _draw_heavens(pen, palette, rng)
    if rng.random() < 0.5:
        for x in np.arange(rng.uniform(-30, 20), WIDTH + 40, 85):
            _draw_peak(pen.at(x + horizon * 1j, rng.uniform(0.7, 1.2)), palette)
    else:
        _draw_ridge(pen, horizon - 32, 11, mix(palette.far, palette.haze, 0.45), rng)
    _draw_ridge(pen, horizon - 18, 8, palette.far, rng)
    _draw_ridge(pen, horizon - 7, 4, mix(palette.far, palette.foliage, 0.45), rng)


def _draw_heavens(pen: Pen, palette: Palette, rng: np.random.Generator) -> None:
    orb = complex(rng.uniform(30, 290), rng.uniform(24, 50))
    pen.glow(orb, 20 if palette.night else 32, CREAM)
    pen.disc(orb, 7 if palette.night else 11, tint(GOLD, 0.75))
    if palette.night:
        for x, y, radius in rng.uniform((0, 0, 0.4), (WIDTH, 80, 0.9), (30, 3)):
            pen.disc(complex(x, y), radius, tint(palette.haze, 0.75))
        return
    for x in np.arange(rng.uniform(0, 80), WIDTH, rng.uniform(90, 150)):
        cloud = pen.at(complex(x, rng.uniform(22, 62)), rng.uniform(0.7, 1.3))
        colour = tint(palette.haze, 0.7)
        cloud.stroke([-20 - 3.5j, 20 - 3.5j], 7, colour)
        for centre, radius in ((-10 - 7j, 6.5), (1 - 10j, 9.5), (12 - 6j, 5.5)):
            cloud.disc(centre, radius, colour)


def _draw_peak(pen: Pen, palette: Palette) -> None:
    colour = mix(palette.far, palette.haze, 0.35)
    pen.shape([-70, -62j, 70], colour)
    pen.shape([-62j, 70, 18, 4 - 36j], shade(colour, 0.06))
    snow = [-62j, 15.8 - 48j, 7 - 51j, 1 - 45j, -6 - 51j, -15.8 - 48j]
    pen.shape(snow, tint(colour, 0.2 if palette.night else 0.65))


def _draw_ridge(
    pen: Pen, level: float, swell: float, colour: Colour, rng: np.random.Generator
) -> None:
    xs = np.linspace(0, WIDTH, 65)
    ys = level + swell * np.sin(xs / rng.uniform(28, 55) + rng.uniform(0, 7))
    pen.shape([*(xs + 1j * ys), WIDTH + HEIGHT * 1j, HEIGHT * 1j], colour)


def draw_lawn(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    _draw_ridge(pen, horizon - 1, 1, tint(palette.ground, 0.1), rng)
    _draw_ridge(pen, horizon + 20, 5, palette.ground, rng)
    _draw_ridge(pen, HEIGHT - 9, 5, mix(palette.ground, palette.foliage, 0.22), rng)
    for x, y in rng.uniform((0, horizon + 8), (WIDTH, HEIGHT), (12, 2)):
        tuft = pen.at(complex(x, y), (y - horizon + 30) / 70)
        for tip in (-2.5 - 3j, -4.5j, 2.5 - 3j):
            tuft.stroke([tip.real / 3, tip], 0.9, mix(palette.ground, palette.foliage, 0.55))


def draw_houses(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    """A terrace along the horizon, and its pavement."""
    x = rng.uniform(-25, 0)
    while x < WIDTH:
        columns, floors = int(rng.integers(2, 4)), int(rng.integers(2, 5))
        _draw_house(pen.at(x + horizon * 1j), columns, floors, palette, rng)
        x += columns * 12 + 6 + pick(rng, (0, 0, 0, 14))
    pen.box(horizon * 1j, WIDTH + (horizon + 9) * 1j, palette.lit(tint(WOOD, 0.72)))
    pen.box((horizon + 9) * 1j, WIDTH + (horizon + 11) * 1j, palette.lit(tint(WOOD, 0.45)))


def _draw_house(
    pen: Pen, columns: int, floors: int, palette: Palette, rng: np.random.Generator
) -> None:
    width, top = columns * 12 + 6, -(floors * 14 + 6) * 1j
    front, roof = palette.lit(pick(rng, _FRONTS)), palette.lit(pick(rng, _ROOFS))
    pen.box(top, width, front)
    pen.box(width - 2 + top, width, shade(front, 0.1))
    inset = pick(rng, (6, width / 2))
    pen.shape([top - 2, top + inset - 12j, top + width - inset - 12j, top + width + 2], roof)
    for column in range(columns):
        for floor in range(floors):
            corner = top + 6 + column * 12 + (5 + floor * 14) * 1j
            shining = palette.night and rng.random() < 0.6
            glass = tint(GOLD, 0.2) if shining else mix(front, palette.lit(_ROOFS[1]), 0.65)
            pen.box(corner, corner + 6 + 8j, glass)
            pen.box(corner - 1 + 8j, corner + 7 + 9.3j, palette.lit(CREAM))


def draw_trees(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    """Large trees at the sides, and smaller ones between them."""
    draw = pick(rng, (_draw_broadleaf, _draw_broadleaf, _draw_fir))
    for x, size in ((105, 0.6), (215, 0.65), (62, 0.85), (262, 0.8), (16, 1.2), (304, 1.15)):
        foot = complex(x + rng.uniform(-16, 16), horizon + size * 10 - 2)
        leaves = mix(palette.foliage, palette.far, max(0, 1 - size) * 0.7)
        pen.oval(foot, 15 * size, 2.5 * size, shade(palette.ground, 0.12))
        draw(pen.at(foot, size * rng.uniform(0.9, 1.1)), leaves, palette.lit(shade(WOOD, 0.3)))


def _draw_broadleaf(pen: Pen, leaves: Colour, bark: Colour) -> None:
    for centre, radius in ((-14 - 40j, 14), (14 - 41j, 15), (-40j, 14)):
        pen.disc(centre, radius, shade(leaves))
    for centre, radius in ((-12 - 50j, 13), (11 - 53j, 13), (-1 - 61j, 14), (-48j, 13)):
        pen.disc(centre, radius, leaves)
    pen.shape([-3, -1.2 - 42j, 1.2 - 42j, 3], bark)
    pen.stroke([-8 - 36j, -25j, -29j, 8 - 39j], 1.8, bark)
    for spot in (-16 - 52j, -7 - 58j, -3 - 68j, 5 - 62j, 14 - 55j, 3 - 52j, -8 - 47j, 19 - 43j):
        pen.stroke(arc(spot, 2.4, 2.2, 20, 160)[::8], 1.2, mix(leaves, tint(GOLD), 0.3))


def _draw_fir(pen: Pen, leaves: Colour, bark: Colour) -> None:
    pen.box(-2.5 - 16j, 2.5, bark)
    for tier in range(4):
        base, half = -(13 + tier * 14) * 1j, 22 - tier * 4
        pen.shape([base - half, base - 26j, base + half, base + 2j], leaves)
        pen.shape([base + 2j, base - 26j, base + half], shade(leaves))
