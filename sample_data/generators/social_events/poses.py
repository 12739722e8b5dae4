"""How people move. Every action is a short cycle of poses, so few need drawing."""

import math
from dataclasses import dataclass, replace

Arm = tuple[complex, complex]  # elbow and hand, from the shoulder, with x away from the body

HANGING: Arm = (3 + 9j, 4 + 17j)
ON_HIP: Arm = (8 + 8j, 1 + 14j)
RAISED: Arm = (9 - 2j, 12 - 12j)
FOLDED: Arm = (4 + 10j, -5 + 9j)


@dataclass(frozen=True)
class Pose:
    """A figure's joints in one frame. Pairs are left, then right."""

    arms: tuple[Arm, Arm]
    feet: tuple[complex, complex] = (0, 0)  # away from where they rest
    hips: complex = 0
    lean: float = 0
    nod: float = 0
    gaze: float = 0
    blinking: bool = False


RESTS = tuple(
    Pose(arms)
    for arms in (
        (HANGING, HANGING),
        (HANGING, HANGING),
        (ON_HIP, HANGING),
        (ON_HIP, ON_HIP),
        (HANGING, RAISED),
        (RAISED, ON_HIP),
        (FOLDED, FOLDED),
    )
)


def _swing(frame: int, period: int) -> float:
    return round(math.sin(math.tau * (frame % period) / period), 3)


def act(action: str, rest: Pose, frame: int, direction: int) -> tuple[Pose, complex]:
    """The pose `frame` frames into an action, and how far off the ground it is."""
    if action == "dancing":
        sway = _swing(frame, 10)
        hips = sway * 3.5 + abs(sway) * 1.5j
        return replace(rest, hips=hips, lean=sway * 0.26, nod=sway * 0.12), 0
    if action == "jumping":
        phase = frame % 6 / 6
        return rest, -72j * phase * (1 - phase)
    if action == "marching":
        stride, lift = _swing(frame, 8) * 6 * direction, _swing(frame + 2, 8) * 6
        feet = (complex(stride, -max(0, lift)), complex(-stride, -max(0, -lift)))
        return replace(rest, feet=feet, gaze=2.5 * direction), 0
    if action == "waving":
        sweep = _swing(frame, 6)
        arm = (9 + sweep * 1.5 - 5j, 13 + sweep * 7 + (sweep * 3.5 - 15) * 1j)
        return replace(rest, arms=(arm, arm) if rest.arms[0] == RAISED else (rest.arms[0], arm)), 0
    gap = (0, 7, 13, 7)[frame % 4]  # clapping
    arm = (4 + gap * 0.2 + 9j, gap - 5.5 + 3j)
    return replace(rest, arms=(arm, arm)), 0
