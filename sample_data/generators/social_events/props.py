"""Still objects. Those that stand are drawn upwards from the pen's zero."""

import cmath

import numpy as np

from .palettes import BRIGHTS, CREAM, GOLD, INK, RED, WOOD, shade, tint
from .pen import HEIGHT, WIDTH, Pen, arc, colours, mix, pick

_PINK, _ROSE, _LEAF, _COCOA, _ORANGE = colours("fbb8c8 ec6f95 4e9d6c 7d4a38 ff8a3c")
_BEAMS = colours("ff7ad9 6fe3ff ffe27a")


def draw_cake(pen: Pen, rng: np.random.Generator) -> None:
    """Three iced tiers with candles, on a table."""
    for side in (-1, 1):
        pen.stroke([side * 17 - 16j, side * 20 - 1j], 2.6, shade(WOOD))
    pen.box(-27 - 22j, 27 - 15j, CREAM)
    for x in np.linspace(-24, 24, 9):
        pen.disc(x - 15j, 3, CREAM)
    sponge, icing = pick(rng, ((_ROSE, CREAM), (_COCOA, _PINK), (_COCOA, CREAM)))
    for tier, half in enumerate((21, 15, 9)):
        top = -(34 + tier * 12) * 1j
        pen.box(top - half, top + half + 12j, sponge)
        pen.box(top - half + 8j, top + half + 9.3j, tint(sponge, 0.45))
        pen.stroke([top - half + 0.8j, top + half + 0.8j], 2.4, icing)
        for x in np.arange(3 - half, half, 6):
            pen.disc(top + x + 2.4j, 3, icing)
        for side in (-1, 1):
            pen.disc(top + side * (half - 2.5) - 1.8j, 1.9, RED)
    for x, colour in zip((-4, 0, 4), BRIGHTS[2:], strict=False):
        pen.stroke([x - 59j, x - 65j], 1.7, colour)
        pen.oval(x - 68.5j, 1.5, 2.6, GOLD)


def draw_balloons(pen: Pen, rng: np.random.Generator) -> None:
    """A bunch, tied to a weight."""
    places = np.array([-8 - 106j, 11 - 103j, -19 - 88j, 20 - 85j, 1 - 88j, -9 - 71j, 11 - 68j])
    places += rng.normal(0, 1.6, len(places))
    for place in places:
        pen.stroke([-3j, place + 11j], 0.5, tint(INK, 0.7))
    pen.box(-3 - 5j, 3, GOLD)
    for place, index in zip(places, rng.permutation(len(places)), strict=True):
        colour = BRIGHTS[index % len(BRIGHTS)]
        balloon = pen.at(place, turn=place.real / 80)
        balloon.shape([10j, -2 + 14j, 2 + 14j], shade(colour))
        balloon.oval(0, 9.5, 11.5, shade(colour, 0.1))
        balloon.oval(-0.9 - 0.9j, 8.4, 10.3, colour)
        balloon.at(-4 - 5j, turn=0.6).oval(0, 1.6, 3.1, tint(colour, 0.75))


def draw_flower_arch(pen: Pen, rng: np.random.Generator) -> None:
    posts = [complex(side * 44, -y) for side in (-1, 1) for y in range(4, 62, 7)]
    crown = arc(-62j, 44, 40, 180, 360)
    pen.stroke([-44, *crown, 44], 3, CREAM)
    spots = posts + crown[::2]
    for spot in spots:
        for turn in rng.uniform(0, 7, 4):
            pen.at(spot, turn=turn).oval(6, 5, 2.3, shade(_LEAF, rng.uniform(0, 0.25)))
    for spot in spots:
        flower = pen.at(spot + complex(*rng.normal(0, 1.8, 2)), rng.uniform(0.85, 1.3))
        colour = pick(rng, (_PINK, _ROSE, CREAM))
        for petal in range(5):
            flower.disc(cmath.rect(2.5, petal * cmath.tau / 5), 2, colour)
        flower.disc(0, 1.3, GOLD)


def draw_picnic_blanket(pen: Pen, rng: np.random.Generator) -> None:
    """Gingham in perspective, with a basket and a slice of melon."""

    def corner(column: int, row: int) -> complex:
        return complex((column - 7) * (5.4 + row * 0.36), row * 4.2 - 25)

    for column in range(14):
        for row in range(7):
            square = [corner(column + a, row + b) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            pen.shape(square, mix(CREAM, RED, (column % 2 + row % 2) / 2))
    side = pick(rng, (-1, 1))
    basket = pen.at(side * 14 - 14j)
    basket.stroke(arc(-14j, 9, 12, 180, 360), 1.8, shade(WOOD))
    basket.disc(-4 - 16j, 3.5, _LEAF)
    basket.disc(3 - 16j, 3.5, _ORANGE)
    basket.shape([-11, -14 - 14j, 14 - 14j, 11], tint(WOOD, 0.15))
    for level in (3.5, 7, 10.5, 14):
        half = 10.4 + level / 5
        basket.stroke([-half - level * 1j, half - level * 1j], 1.2, shade(WOOD))
    for radius, colour in ((9, _LEAF), (7.5, CREAM), (6.6, _ROSE)):
        pen.shape(arc(-side * 17 - 17j, radius, radius, 0, 180), colour)


def draw_drums(pen: Pen, rng: np.random.Generator) -> None:
    """A large and a small marching drum."""
    side, colour = pick(rng, (-1, 1)), pick(rng, (RED, BRIGHTS[3]))
    for place, size in ((side * 9 - 5j, 1.15), (-side * 13, 0.8)):
        drum = pen.at(place, size)
        drum.oval(-2j, 15, 4, GOLD)
        drum.shape([*arc(-5j, 15, 4, 0, 180), -15 - 27j, 15 - 27j], colour)
        lacing = [
            complex(x, (-3 if index % 2 else -22) - (x / 9) ** 2)
            for index, x in enumerate(np.linspace(-14, 14, 9))
        ]
        drum.stroke(lacing, 1.2, CREAM)
        drum.oval(-26j, 15.5, 5, GOLD)
        drum.oval(-27.3j, 14, 3.8, CREAM)
    for tip in (-9, 9):
        pen.stroke([side * 9 - tip * 0.6 - 37j, side * 9 + tip - 49j], 1.5, shade(WOOD))
        pen.disc(side * 9 + tip - 49j, 2.4, CREAM)


def draw_fallen_confetti(pen: Pen, horizon: float, rng: np.random.Generator) -> None:
    for x, y, turn in rng.uniform((0, horizon + 10, -0.7), (WIDTH, HEIGHT, 0.7), (90, 3)):
        piece = pen.at(complex(x, y), (y - horizon + 45) / 90, turn)
        piece.box(-3 - 1.2j, 3 + 1.2j, pick(rng, BRIGHTS))


def _garland(left: complex, right: complex, sag: float, count: int) -> np.ndarray:
    along = np.linspace(0, 1, count)
    return left + (right - left) * along + 4j * sag * along * (1 - along)


def draw_bunting(pen: Pen, rng: np.random.Generator) -> None:
    knot = complex(rng.uniform(120, 200), rng.uniform(-1, 3))
    for ends in ((-6 + rng.uniform(4, 20) * 1j, knot), (knot, 326 + rng.uniform(4, 20) * 1j)):
        points = _garland(*ends, rng.uniform(10, 17), round(abs(ends[1] - ends[0]) / 14))
        first = rng.integers(len(BRIGHTS))
        for index, step in enumerate(np.diff(points)):
            left, colour = points[index], BRIGHTS[(first + index) % len(BRIGHTS)]
            pen.shape([left + step * 0.06, left + step * 0.94, left + step * (0.5 + 1.1j)], colour)
        pen.stroke(points.tolist(), 0.9, CREAM)


def draw_lanterns(pen: Pen, rng: np.random.Generator) -> None:
    """Ribbed paper lanterns, hung from above."""
    for index, x in enumerate(np.arange(rng.uniform(18, 40), WIDTH - 8, rng.uniform(44, 54))):
        centre = complex(x, 28 + index % 2 * 15 + rng.uniform(-4, 4))
        pen.stroke([x, centre], 0.6, tint(INK, 0.35))
        lantern = pen.at(centre, rng.uniform(0.95, 1.15))
        lantern.glow(0, 22, GOLD)
        lantern.stroke([10j, 17j], 1.6, RED)
        lantern.box(-4.5 - 11.5j, 4.5 + 11.5j, shade(RED, 0.55))
        for across, warmth in ((12, 0), (8.6, 0.45), (4.2, 1)):
            lantern.oval(0, across, 10, mix(_ORANGE, RED, 0.75))
            lantern.oval(0, across - 1.1, 9.7, mix(_ORANGE, tint(GOLD), warmth))


def draw_stage_lights(pen: Pen, rng: np.random.Generator) -> None:
    """A truss, its lamps, and their beams."""
    steel = tint(INK, 0.1)
    for index, x in enumerate(np.linspace(34, 286, 5) + rng.uniform(-12, 12)):
        lamp = pen.at(x + 15j, turn=(x - WIDTH / 2) / 420 + rng.uniform(-0.15, 0.15))
        colour = _BEAMS[index % len(_BEAMS)]
        for spread in (32, 20):
            lamp.shape([-4 + 9j, 4 + 9j, *arc(138j, spread, 7, 0, 180)], (*colour, 38))
        lamp.shape([-4 - 5j, 4 - 5j, 7 + 10j, -7 + 10j], INK)
        lamp.oval(10j, 6, 2.4, tint(colour, 0.6))
    pen.stroke([complex(x, 2 + x // 8 % 2 * 9) for x in range(0, WIDTH + 8, 8)], 1.3, steel)
    for level in (2j, 11j):
        pen.stroke([level, WIDTH + level], 2.2, steel)
