"""Rooms: a wall with windows, pictures and plants, and a wooden floor."""

import numpy as np

from .palettes import CREAM, GOLD, WOOD, Palette, shade, tint
from .pen import HEIGHT, WIDTH, Pen, arc, mix, pick


def draw_room(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    _draw_wall(pen, horizon, palette, rng)
    _draw_floor(pen, horizon, palette)
    step, first = rng.uniform(72, 96), rng.integers(2)
    for index, x in enumerate(np.arange(rng.uniform(20, 55), WIDTH + 10, step)):
        spot = pen.at(complex(x, horizon - 62))
        if index % 2 == first:
            _draw_window(spot, palette)
            sill = complex(x, horizon + 4)
            patch = [sill - 16, sill + 16, sill + 46 + 30j, sill + 2 + 30j]
            pen.shape(patch, (*CREAM, 12 if palette.night else 40))
        else:
            pick(rng, (_draw_picture, _draw_shelf))(spot, palette, rng)
        if palette.night:
            _draw_wall_lamp(spot.at(step / 2 - 8j))
    _draw_plant(pen.at(complex(pick(rng, (16, 304)), horizon + 9)), palette)


def _draw_wall(pen: Pen, horizon: float, palette: Palette, rng: np.random.Generator) -> None:
    pen.box(0, WIDTH + horizon * 1j, palette.wall)
    if rng.random() < 0.5:
        for x in range(0, WIDTH, 20):
            pen.box(x, x + 10 + horizon * 1j, mix(palette.wall, palette.panel, 0.16))
    rail = (horizon - 26) * 1j
    pen.box(rail, WIDTH + horizon * 1j, palette.panel)
    for x in range(4, WIDTH, 32):
        pen.box(x + rail + 6j, x + 24 + rail + 19j, shade(palette.panel, 0.07))
    for level in (0, rail, rail + 23j):
        pen.box(level, WIDTH + level + 3j, palette.lit(tint(palette.wall, 0.7)))


def _draw_floor(pen: Pen, horizon: float, palette: Palette) -> None:
    pen.box(horizon * 1j, WIDTH + HEIGHT * 1j, palette.floor)
    for board in range(-8, 8, 2):
        near = [WIDTH / 2 + edge * 40 + HEIGHT * 1j for edge in (board + 1, board)]
        far = [WIDTH / 2 + edge * 22 + horizon * 1j for edge in (board, board + 1)]
        pen.shape(far + near, shade(palette.floor, 0.06))


def _draw_window(pen: Pen, palette: Palette) -> None:
    frame = palette.lit(CREAM)
    pen.shape([*arc(-16j, 21, 21, 180, 360), 21 + 28j, -21 + 28j], frame)
    pen.shape([*arc(-16j, 18, 18, 180, 360), 18 + 26j, -18 + 26j], palette.sky)
    pen.box(-18 + 5j, 18 + 26j, mix(palette.sky, palette.haze, 0.55))
    pen.shape([*arc(26j, 18, 9, 180, 360)], palette.far)
    if palette.night:
        for star in (8 - 7j, -10 - 10j, -6 - 24j, 7 - 22j, 12 + 1j):
            pen.disc(star, 0.8, CREAM)
    for bar in ([-34j, 26j], [-18 - 16j, 18 - 16j], [-18 + 5j, 18 + 5j]):
        pen.stroke(bar, 1.6, frame)
    pen.stroke([-23 + 28j, 23 + 28j], 3, frame)


def _draw_wall_lamp(pen: Pen) -> None:
    pen.glow(0, 30, GOLD)
    pen.stroke([0, 9j], 1.4, shade(WOOD))
    pen.shape([-3 - 5j, 3 - 5j, 5.5 + 3j, -5.5 + 3j], tint(GOLD, 0.6))


def _draw_picture(pen: Pen, palette: Palette, rng: np.random.Generator) -> None:
    colour = palette.lit(tint(pick(rng, palette.clothes[:4])))
    pen.box(-17 - 15j, 17 + 11j, palette.lit(WOOD))
    pen.box(-15 - 13j, 15 + 9j, palette.lit(CREAM))
    pen.disc(7 - 6j, 3, palette.lit(GOLD))
    pen.shape([-12 + 6j, -5 - 7j, 1 + 2j, 5 - 1j, 12 + 6j], colour)


def _draw_shelf(pen: Pen, palette: Palette, rng: np.random.Generator) -> None:
    for index in range(6):
        left, colour = -18 + index * 4, tint(pick(rng, palette.clothes), 0.25)
        pen.box(left - rng.uniform(9, 14) * 1j, left + 3.3, palette.lit(colour))
    _draw_plant(pen.at(14, 0.38), palette)
    pen.stroke([-21 + 1j, 21 + 1j], 2.2, palette.lit(WOOD))


def _draw_plant(pen: Pen, palette: Palette) -> None:
    for index, turn in enumerate((-0.75, 0.75, -0.35, 0.35, 0)):
        leaves = shade(palette.foliage) if index < 2 else tint(palette.foliage, index * 0.03)
        pen.at(-13j, turn=turn).oval(-(14 + index) * 1j, 3.8, 13 + index, leaves)
    pot = palette.lit(tint(WOOD, 0.15))
    pen.shape([-6, -8.5 - 14j, 8.5 - 14j, 6], pot)
    pen.stroke([-8.5 - 14j, 8.5 - 14j], 3, shade(pot, 0.1))
