"""What happens in each clip, and the flaws in its labels. No pixel or sound is made here."""

from dataclasses import dataclass

import numpy as np

from .ontology import ACTIONS, CLASSES, CONCEPTS, DECORATIONS, HEARD, MOVING, ODDITIES

SEED = 2013
SECONDS = 4.0
CLIPS_PER_CLASS = 40
TEST_CLIPS_PER_CLASS = 12
WRONG_CLASSES, BLANK_CLASSES, BLANK_ATTRIBUTES, MISSED_ATTRIBUTES = 8, 8, 10, 6

Span = tuple[float, float]


@dataclass
class Clip:
    """A clip's truth, and the labels that the table gives it."""

    true_class: str
    concepts: dict[str, Span]  # when each moves or sounds; what is only seen lasts throughout
    odd: list[str]  # the concepts whose presence or absence is rare in its class
    split: str
    given_class: str | None
    given_attributes: list[str] | None
    number: int = 0

    @property
    def file(self) -> str:
        return f"clips/{self.number:03d}.mp4"

    def generator(self, stream: int) -> np.random.Generator:
        """Random numbers that depend on this clip alone."""
        return np.random.default_rng([SEED, self.number, stream])


def write_script() -> list[Clip]:
    """All clips, numbered in an order that tells nothing about them."""
    rng = np.random.default_rng(SEED)
    clips = []
    for name in CLASSES:
        oddities = [forced for owner, forced in ODDITIES if owner == name]
        for index in range(CLIPS_PER_CLASS):
            forced = oddities[index] if index < len(oddities) else {}
            split = "test" if index >= CLIPS_PER_CLASS - TEST_CLIPS_PER_CLASS else "train"
            clips.append(_draw_clip(name, forced, split, rng))
    clips = [clips[index] for index in rng.permutation(len(clips))]
    for number, clip in enumerate(clips, 1):
        clip.number = number
    _spoil_labels([clip for clip in clips if clip.split == "train" and not clip.odd], rng)
    return clips


def _draw_clip(name: str, forced: dict[str, bool], split: str, rng: np.random.Generator) -> Clip:
    chances = {key: concept.chances[CLASSES.index(name)] for key, concept in CONCEPTS.items()}
    present: list[str] = []
    while not _is_watchable(present):
        present = []
        for key, concept in CONCEPTS.items():
            possible = all(need in present for need in concept.needs)
            if possible and forced.get(key, rng.random() < chances[key]):
                present.append(key)
    odd = [key for key, wanted in forced.items() if abs(wanted - chances[key]) > 0.85]
    named = [key for key in present if not CONCEPTS[key].withheld]
    return Clip(name, _schedule(present, rng), odd, split, name, named)


def _is_watchable(present: list[str]) -> bool:
    """Something is seen, done and heard, but not so much that it blurs."""
    actions = sum(key in ACTIONS for key in present)
    sounds = sum(HEARD in CONCEPTS[key].modalities for key in present)
    decorations = sum(key in DECORATIONS for key in present)
    return 1 <= decorations <= 5 and 1 <= actions <= 3 and 1 <= sounds <= 4


def _schedule(present: list[str], rng: np.random.Generator) -> dict[str, Span]:
    """Actions take turns. Sounds and effects are spread over the clip, and may overlap."""
    spans = dict.fromkeys(present, (0.0, SECONDS))
    actions = [key for key in present if key in ACTIONS]
    others = [
        key
        for key in present
        if key not in ACTIONS and {MOVING, HEARD} & set(CONCEPTS[key].modalities)
    ]
    for turn, index in enumerate(rng.permutation(len(actions))):
        slot = SECONDS / len(actions)
        length = min(slot, rng.uniform(1.8, 2.8))
        start = turn * slot + rng.uniform(0, slot - length)
        spans[actions[index]] = (round(start, 2), round(start + length, 2))
    for turn, index in enumerate(rng.permutation(len(others))):
        length = rng.uniform(2.2, 3.0) if len(others) == 1 else rng.uniform(1.6, 2.3)
        place = rng.random() if len(others) == 1 else turn / (len(others) - 1)
        start = place * (SECONDS - length)
        spans[others[index]] = (round(start, 2), round(start + length, 2))
    return spans


def _spoil_labels(clips: list[Clip], rng: np.random.Generator) -> None:
    """Give a few clips one flaw each. Test clips keep true labels, so that metrics are true."""
    victims = (clips[index] for index in rng.permutation(len(clips)))
    for _ in range(WRONG_CLASSES):
        clip = next(victims)
        clip.given_class = str(rng.choice([name for name in CLASSES if name != clip.true_class]))
    for _ in range(BLANK_CLASSES):
        next(victims).given_class = None
    for _ in range(BLANK_ATTRIBUTES):
        next(victims).given_attributes = None
    for _ in range(MISSED_ATTRIBUTES):
        if attributes := next(victims).given_attributes:
            attributes.pop(rng.integers(len(attributes)))
