"""Lays out one clip and composes its frames from drawings that are made once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from . import outdoors, props
from .effects import Confetti, Fireworks
from .indoors import draw_room
from .ontology import ACTIONS
from .palettes import INK, Palette, choose_palette
from .pen import HEIGHT, WIDTH, Pen, Sheet, Sprite, pick
from .people import Person, as_bride, cast_person, draw_person
from .poses import RESTS, Pose, act
from .script import SECONDS, Clip

FRAME_RATE = 12
_STRIDE = 2.5  # units marched in a frame

Prop = Callable[[Pen, np.random.Generator], None]
_OVERHEAD: dict[str, Prop] = {
    "stage lights": props.draw_stage_lights,
    "lanterns": props.draw_lanterns,
    "bunting": props.draw_bunting,
}
# Each takes room in the front row: its drawing, and its width.
_FURNITURE: dict[str, tuple[Prop, float]] = {
    "cake": (props.draw_cake, 62),
    "drums": (props.draw_drums, 60),
    "picnic blanket": (props.draw_picnic_blanket, 92),
}
_PERSON_WIDTH = 46


@dataclass
class Actor:
    """A person in a place, with a timing of their own."""

    person: Person
    place: complex
    rest: Pose
    lag: int
    blink_frame: int
    sprites: dict[Pose, Sprite] = field(default_factory=dict)

    def stamp(self, frame: Image.Image, pose: Pose, shift: complex) -> None:
        if pose not in self.sprites:
            self.sprites[pose] = draw_person(self.person, pose)
        self.sprites[pose].stamp(frame, self.place + shift)


def render_frames(clip: Clip) -> Iterator[Image.Image]:
    rng = clip.generator(0)
    palette = choose_palette("night" in clip.concepts, rng)
    horizon = rng.uniform(112, 128)
    actors, furniture = _arrange(clip, palette, rng)
    backdrop = _draw_backdrop(clip, horizon, palette, furniture, rng)
    standing = _draw_furniture(furniture, rng)
    spans, direction = clip.concepts, pick(rng, (-1, 1))
    fireworks = Fireworks(spans["fireworks"], rng) if "fireworks" in spans else None
    confetti = Confetti(spans["confetti"], rng) if "confetti" in spans else None
    shadow = _draw_shadow()
    for index in range(round(SECONDS * FRAME_RATE)):
        frame = backdrop.copy()
        if fireworks:
            fireworks.stamp(frame, index / FRAME_RATE)
        marched = direction * _marched(clip, index)
        for actor in actors:
            pose, lift = _perform(clip, actor, index, direction)
            shadow.stamp(frame, actor.place + marched)
            actor.stamp(frame, pose, marched + lift)
        standing.stamp(frame)
        if confetti:
            confetti.stamp(frame, index / FRAME_RATE)
        yield frame


def _arrange(
    clip: Clip, palette: Palette, rng: np.random.Generator
) -> tuple[list[Actor], dict[str, complex]]:
    """Share the picture's width among people and furniture, in a random order."""
    zoom = rng.uniform(0.95, 1.25)
    widths = {name: width for name, (_, width) in _FURNITURE.items() if name in clip.concepts}
    usable = WIDTH - (56 if "marching" in clip.concepts else 22)
    room = int((usable - sum(widths.values())) / (_PERSON_WIDTH * zoom))
    row = [*widths, *["person"] * int(np.clip(room, 2, rng.integers(3, 6)))]
    rng.shuffle(row)
    edges = np.cumsum([0, *(widths.get(name, _PERSON_WIDTH * zoom) for name in row)])
    stretch = min(1.2, usable / edges[-1])
    centres = WIDTH / 2 + ((edges[1:] + edges[:-1]) / 2 - edges[-1] / 2) * stretch
    slots = list(zip(row, centres, strict=True))
    furniture = {name: complex(x, rng.uniform(168, 173)) for name, x in slots if name in widths}
    return _cast(clip, [x for name, x in slots if name == "person"], zoom, palette, rng), furniture


def _cast(
    clip: Clip, columns: list[float], zoom: float, palette: Palette, rng: np.random.Generator
) -> list[Actor]:
    """An actor for each column, from the back to the front."""
    actors = []
    for x, top in zip(columns, rng.permutation(len(palette.clothes)), strict=False):
        place = complex(x + rng.uniform(-4, 4), rng.uniform(151, 167))
        size = zoom * place.imag / 160 * pick(rng, (1, 1, 1.05, 0.82))
        person = cast_person(size, palette.clothes[top], "graduation caps" in clip.concepts, rng)
        rest = replace(pick(rng, RESTS), nod=rng.uniform(-0.1, 0.1), gaze=(WIDTH / 2 - x) / 90)
        actors.append(Actor(person, place, rest, int(rng.integers(3)), int(rng.integers(24))))
    if "wedding dress" in clip.concepts:
        bride = min(actors, key=lambda actor: abs(actor.place.real - WIDTH / 2))
        bride.person = as_bride(bride.person, zoom * 1.05)
    return sorted(actors, key=lambda actor: actor.place.imag)


def _draw_backdrop(
    clip: Clip,
    horizon: float,
    palette: Palette,
    furniture: dict[str, complex],
    rng: np.random.Generator,
) -> Image.Image:
    sheet = Sheet(0, complex(WIDTH, HEIGHT), opaque=True)
    pen, has = sheet.pen, clip.concepts
    if "outdoor" in has:
        outdoors.draw_landscape(pen, horizon, palette, rng)
        outdoors.draw_lawn(pen, horizon, palette, rng)
    else:
        draw_room(pen, horizon, palette, rng)
    if "houses" in has:
        outdoors.draw_houses(pen, horizon, palette, rng)
    if "trees" in has:
        outdoors.draw_trees(pen, horizon, palette, rng)
    if "confetti" in has:
        props.draw_fallen_confetti(pen, horizon, rng)
    if "flower arch" in has:
        foot = complex(rng.uniform(115, 205), horizon + 18)
        props.draw_flower_arch(pen.at(foot, rng.uniform(1.0, 1.15)), rng)
    for name, draw in _OVERHEAD.items():
        if name in has:
            draw(pen, rng)
    if "balloons" in has:
        for x in (rng.uniform(26, 60), rng.uniform(260, 294)):
            props.draw_balloons(pen.at(complex(x, horizon + 18), rng.uniform(0.85, 1.05)), rng)
    for name, place in furniture.items():
        if name == "picnic blanket":
            props.draw_picnic_blanket(pen.at(place), rng)
        else:
            pen.oval(place - 1j, 29, 4.5, (*INK, 40))
    return sheet.finish().image


def _draw_furniture(furniture: dict[str, complex], rng: np.random.Generator) -> Sprite:
    """What stands in front of the people."""
    sheet = Sheet(80j, complex(WIDTH, HEIGHT))
    for name, place in furniture.items():
        if name != "picnic blanket":
            _FURNITURE[name][0](sheet.pen.at(place, rng.uniform(1.0, 1.15)), rng)
    return sheet.finish()


def _draw_shadow() -> Sprite:
    sheet = Sheet(-16 - 4j, 16 + 4j)
    sheet.pen.oval(0, 14, 3, (*INK, 46))
    return sheet.finish()


def _marched(clip: Clip, index: int) -> float:
    """How far the people are from their places, which they pass halfway through a march."""
    start, end = clip.concepts.get("marching", (0, 0))
    time = min(max(index / FRAME_RATE, start), end)
    return (time - (start + end) / 2) * FRAME_RATE * _STRIDE


def _perform(clip: Clip, actor: Actor, index: int, direction: int) -> tuple[Pose, complex]:
    for action in ACTIONS:
        start, end = clip.concepts.get(action, (0, 0))
        elapsed = index - round(start * FRAME_RATE) - (0 if action == "marching" else actor.lag)
        if elapsed >= 0 and index < end * FRAME_RATE:
            return act(action, actor.rest, elapsed, direction)
    return replace(actor.rest, blinking=(index - actor.blink_frame) % 24 < 2), 0
