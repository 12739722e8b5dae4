"""Colour schemes. They are drawn by chance, and tell nothing about the class."""

from dataclasses import dataclass

import numpy as np

from .pen import Colour, colours, mix, pick

INK, CREAM, GOLD, WOOD, RED, DUSK = colours("2b2945 fffaf0 ffc857 b9794f e2504c 232552")
SKINS = colours("ffdcc0 f7c59f e8ac80 c98a5e a56a45 80503a")
HAIRS = colours("2f2438 2f2438 4a2f2a 74432b b8562f e6b04e d9d5dc")
BRIGHTS = colours("f0605d ffbe45 27b0a3 4f86e0 f58fb2 8f6bd1")
CLOTHES = (
    colours("ef6f57 f7b844 23968c 3d5a98 fff3df"),
    colours("e85d84 ffc768 4aa3c9 5d4b96 fff3df"),
    colours("d9534a f2a03d 3f8f6b 2f6690 f9d9d0"),
    colours("f48b6c 7c6bc4 35a7a0 f6cd5b c94a6d"),
)

# Sky above, sky at the horizon, far land, foliage, ground.
_DAYS = (
    colours("7cc6e8 e3f5f3 9ccfcb 3f9b74 9fd07f"),
    colours("f6a994 ffe9c2 e3a79c 5e9470 c3cc7c"),
    colours("8fd3d0 fdf3d3 a5cdb4 368f78 86c78f"),
    colours("a9b6ee ffe3de b7b2dd 4b948a a3d3a2"),
    colours("96c9e6 fff0cf c5c6ae de8a3c e2c67c"),
)
_NIGHTS = (
    colours("151a45 51499a 373a7c 215b6b 33667a"),
    colours("1d1847 a2527f 55357a 2c4a68 474a7f"),
    colours("0e2244 2f7391 1f4f73 175c5e 2b6d6d"),
)
# Wall, panelling, floor.
_ROOMS = (
    colours("fbe0cc eeb49a c98f68"),
    colours("cfe8de 8fc4b6 dcae7e"),
    colours("dcdcf3 aaaadb d7a57f"),
    colours("fcebbd e9c277 b98463"),
    colours("cfe3f2 90b6d6 e0b98f"),
    colours("f9d6da dfa0b0 bd8a70"),
)


@dataclass(frozen=True)
class Palette:
    """The colours of one clip."""

    night: bool
    sky: Colour
    haze: Colour
    far: Colour
    foliage: Colour
    ground: Colour
    wall: Colour
    panel: Colour
    floor: Colour
    clothes: tuple[Colour, ...]

    def lit(self, colour: Colour) -> Colour:
        """A background colour as the hour shows it."""
        return mix(colour, DUSK, 0.58) if self.night else colour


def choose_palette(night: bool, rng: np.random.Generator) -> Palette:
    sky, haze, far, foliage, ground = pick(rng, _NIGHTS if night else _DAYS)
    wall, panel, floor = pick(rng, _ROOMS)
    if night:
        wall, panel, floor = (
            mix(colour, mix(sky, far, 0.6), 0.72) for colour in (wall, panel, floor)
        )
    return Palette(night, sky, haze, far, foliage, ground, wall, panel, floor, pick(rng, CLOTHES))


def shade(colour: Colour, share: float = 0.16) -> Colour:
    return mix(colour, INK, share)


def tint(colour: Colour, share: float = 0.3) -> Colour:
    return mix(colour, CREAM, share)
