"""The characters: who they are, and how a pose of theirs is drawn."""

from dataclasses import dataclass, replace

import numpy as np

from .palettes import BRIGHTS, CREAM, GOLD, HAIRS, INK, RED, SKINS, shade, tint
from .pen import Colour, Pen, Sheet, Sprite, arc, mix, pick
from .poses import Pose

_HAIRSTYLES = ("short", "short", "beard", "bob", "bun", "long", "curls", "bunches")
_OUTFITS = ("dress", "dress", "stripes", "jacket", "dungarees", "jumper")


@dataclass(frozen=True)
class Person:
    """A character's looks. At size 1 they stand about 72 units tall."""

    size: float
    skin: Colour
    hair: Colour
    top: Colour
    bottom: Colour
    hairstyle: str
    outfit: str
    parting: int
    glasses: bool
    laughing: bool
    cap: bool


def cast_person(size: float, top: Colour, cap: bool, rng: np.random.Generator) -> Person:
    hairstyle = pick(rng, _HAIRSTYLES)
    return Person(
        size=size,
        skin=pick(rng, SKINS),
        hair=pick(rng, HAIRS),
        top=top,
        bottom=mix(pick(rng, (top, (70, 110, 180))), INK, rng.uniform(0.5, 0.8)),
        hairstyle=hairstyle,
        outfit=pick(rng, _OUTFITS[2:] if hairstyle in ("short", "beard") else _OUTFITS),
        parting=pick(rng, (-1, 1)),
        glasses=rng.random() < 0.18,
        laughing=rng.random() < 0.5,
        cap=cap,
    )


def as_bride(person: Person, size: float) -> Person:
    hairstyle = "bun" if person.hairstyle in ("short", "beard") else person.hairstyle
    return replace(person, size=size, top=CREAM, outfit="gown", hairstyle=hairstyle)


def draw_person(person: Person, pose: Pose) -> Sprite:
    """A sprite whose zero is on the ground between the feet."""
    sheet = Sheet((-42 - 84j) * person.size, (42 + 3j) * person.size)
    pen = sheet.pen.at(0, person.size)
    body = pen.at(pose.hips - 24j, turn=pose.lean)
    head = body.at(-33j, turn=pose.nod)
    bride = person.outfit == "gown"
    if bride:
        head.shape([*arc(-2j, 14.5, 13.5, 180, 360), *arc(27j, 22, 5, 0, 180)], (*CREAM, 170))
    _draw_back_hair(head, person)
    _draw_legs(pen, person, pose)
    _draw_torso(body, person)
    _draw_head(head, person, pose)
    if bride:
        _draw_gown(pen.at(pose.hips.real), body, head)
    _draw_arms(body, person, pose)
    return sheet.finish()


def _draw_legs(pen: Pen, person: Person, pose: Pose) -> None:
    colour, width = (person.skin, 4) if person.outfit == "dress" else (person.bottom, 6.2)
    for side, step in zip((-1, 1), pose.feet, strict=True):
        hip, foot = pose.hips + side * 4.2 - 24j, side * 4.6 - 3.5j + step
        pen.stroke([hip, (hip + foot) / 2 - step.imag * pose.gaze / 4, foot], width, colour)
        pen.stroke([foot - side + 1.8j, foot + side * 2.6 + 1.8j], 3.6, INK)


def _draw_torso(pen: Pen, person: Person) -> None:
    hem = [12.5 + 9j, *arc(9j, 12.5, 2, 0, 180)] if person.outfit == "dress" else [8.4, -8.4]
    pen.shape([*arc(-15j, 8, 6.5, 180, 360), 7.6 - 9j, *hem, -7.6 - 9j], person.top)
    trim = RED if min(person.top) > 200 else CREAM
    if person.outfit == "dress":
        pen.box(-7.7 - 9.5j, 7.7 - 7.3j, trim)
        pen.stroke(arc(6j, 11, 2, 10, 170)[::4], 1.1, trim)
    elif person.outfit == "stripes":
        for level in (-15j, -10j, -5j):
            pen.box(level - 7.8, level + 7.8 + 2j, trim)
    elif person.outfit == "jacket":
        pen.shape([-4 - 21j, 4 - 21j, 1.6, -1.6], trim)
        pen.shape([-3 - 19.5j, 3 - 16j, 3 - 19.5j, -3 - 16j], person.bottom)
    elif person.outfit == "dungarees":
        pen.shape([-5 - 12j, 5 - 12j, 5.5 - 5j, 8.4, -8.4, -5.5 - 5j], person.bottom)
        for side in (-1, 1):
            pen.stroke([side * 4 - 12j, side * 4.6 - 19.5j], 1.6, person.bottom)
    else:
        pen.stroke([-7.4 - 0.6j, 7.4 - 0.6j], 2.4, shade(person.top))
    pen.oval(-21.5j, 3, 2.6, shade(person.skin, 0.12))


def _draw_gown(ground: Pen, body: Pen, head: Pen) -> None:
    """A skirt in scalloped tiers, a sash and a wreath."""
    for half, hem, count in ((20, -7j, 7), (15.5, -14j, 5), (11.5, -21j, 4)):
        ground.shape([-6.5 - 32j, 6.5 - 32j, half + hem, -half + hem], CREAM)
        radius = half / count
        for x in np.linspace(radius - half, half - radius, count):
            ground.disc(x + hem + 1j, radius, mix(CREAM, BRIGHTS[5], 0.35))
            ground.disc(x + hem, radius, CREAM)
    body.stroke([-6.8 - 8j, 6.8 - 8j], 2.4, BRIGHTS[4])
    for index, spot in enumerate(arc(-3j, 10.5, 7.5, 200, 340)[::8]):
        head.disc(spot, 2.3, BRIGHTS[4] if index % 2 else CREAM)


def _draw_arms(pen: Pen, person: Person, pose: Pose) -> None:
    sleeve = shade(person.top, 0.12)
    forearm = person.skin if person.outfit in ("dress", "gown") else sleeve
    for side, arm in zip((-1, 1), pose.arms, strict=True):
        shoulder = side * 7 - 17j
        elbow, hand = (shoulder + complex(side * joint.real, joint.imag) for joint in arm)
        pen.stroke([elbow, hand], 3.8, forearm)
        pen.stroke([shoulder, elbow], 4.4, sleeve)
        pen.disc(hand, 2.8, person.skin)


def _draw_back_hair(pen: Pen, person: Person) -> None:
    hair = person.hair
    if person.hairstyle in ("bob", "long"):
        length = 6j if person.hairstyle == "bob" else 14j
        for side in (-1, 0, 1):
            pen.stroke([side * 7.4 - 3j, side * 8.4 + length], 11, hair)
    elif person.hairstyle == "curls":
        for spot in arc(-1.5j, 11, 10.5, 155, 385)[::4]:
            pen.disc(spot, 5, hair)
    elif person.hairstyle == "bun" and not person.cap:
        pen.disc(-14.5j, 5.2, hair)
    elif person.hairstyle == "bunches":
        for side in (-1, 1):
            pen.at(side * 13.5 + 3j, turn=-side * 0.4).oval(0, 3.8, 6.5, hair)
    pen.oval(-2j, 12.2, 11.4, hair)


def _draw_head(pen: Pen, person: Person, pose: Pose) -> None:
    for side in (-1, 1):
        pen.disc(side * 11 + 2j, 2.2, shade(person.skin, 0.06))
    pen.oval(0.5j, 11, 10.6, person.skin)
    if person.hairstyle == "beard":
        pen.shape([*arc(2j, 11, 11, 0, 180), *arc(2j, 9, 2.6, 180, 0)], person.hair)
    fringe = pen.at(0, turn=person.parting * 0.12)
    parting = person.parting * 4
    fringe.shape(
        [
            *arc(-1.5j, 11.8, 11.4, 180, 360),
            *arc(11.8 - 8j, 11.8 - parting, 6.5, 90, 180),
            *arc(-11.8 - 8j, 11.8 + parting, 6.5, 0, 90),
        ],
        person.hair,
    )
    _draw_face(pen.at(pose.gaze), person, pose.blinking)
    if person.cap:
        pen.shape([-10.5 - 5.5j, -9.5 - 13j, 9.5 - 13j, 10.5 - 5.5j, -7j], INK)
        pen.shape([-20 - 14j, -20.5j, 20 - 14j, -8.5j], GOLD)
        pen.shape([-19 - 14.6j, -20.5j, 19 - 14.6j, -9.6j], tint(INK, 0.06))
        pen.stroke([-15j, 14 - 13j, 14.5 - 6j], 1.1, GOLD)
        pen.stroke([14.5 - 6j, 14.5 - 2j], 2.6, GOLD)


def _draw_face(pen: Pen, person: Person, blinking: bool) -> None:
    for side in (-1, 1):
        eye = side * 4.2 + 1.4j
        if person.hairstyle != "beard":
            pen.oval(side * 6.8 + 5j, 2.1, 1.5, mix(person.skin, RED, 0.3))
        if blinking:
            pen.stroke([eye - 1.3, eye - 0.7j, eye + 1.3], 0.9, INK)
        else:
            pen.oval(eye, 1.25, 1.6, INK)
        if person.glasses:
            pen.stroke(arc(eye, 3.6, 3.4)[::2], 0.7, INK)
    bearded = person.hairstyle == "beard"
    if person.laughing or bearded:
        pen.shape(arc(5.4j, 2.8, 3.1, 0, 180), CREAM if bearded else shade(RED, 0.5))
    else:
        pen.stroke(arc(4.8j, 2.6, 2.2, 25, 155)[::8], 0.9, shade(RED, 0.65))
