"""The classes, the concepts, and how likely each concept is in each class."""

from dataclasses import dataclass

CLASSES = ("birthday", "wedding", "parade", "concert", "graduation", "picnic")

SEEN, MOVING, HEARD = "seen", "moving", "heard"


@dataclass(frozen=True)
class Concept:
    """Something that a clip may hold."""

    modalities: tuple[str, ...]
    chances: tuple[float, ...]  # one for each of CLASSES
    needs: tuple[str, ...] = ()  # earlier concepts without which it never occurs
    withheld: bool = False  # in the clips, but not in the table


CONCEPTS = {
    "outdoor": Concept((SEEN,), (0.3, 0.55, 1.0, 0.45, 0.45, 1.0)),
    "night": Concept((SEEN,), (0.25, 0.25, 0.25, 0.7, 0.15, 0.0)),
    "trees": Concept((SEEN,), (0.5, 0.5, 0.2, 0.3, 0.5, 0.8), needs=("outdoor",)),
    "houses": Concept((SEEN,), (0.3, 0.15, 0.8, 0.25, 0.35, 0.1), needs=("outdoor",)),
    "cake": Concept((SEEN,), (0.8, 0.4, 0.0, 0.0, 0.15, 0.2)),
    "balloons": Concept((SEEN,), (0.75, 0.15, 0.35, 0.1, 0.25, 0.1)),
    "bunting": Concept((SEEN,), (0.5, 0.15, 0.65, 0.1, 0.3, 0.15)),
    "flower arch": Concept((SEEN,), (0.1, 0.65, 0.0, 0.0, 0.15, 0.05)),
    "wedding dress": Concept((SEEN,), (0.0, 0.7, 0.0, 0.0, 0.0, 0.0)),
    "stage lights": Concept((SEEN,), (0.05, 0.1, 0.0, 0.8, 0.25, 0.0)),
    "graduation caps": Concept((SEEN,), (0.0, 0.0, 0.05, 0.0, 0.72, 0.05)),
    "picnic blanket": Concept((SEEN,), (0.15, 0.0, 0.0, 0.1, 0.05, 0.8)),
    "dancing": Concept((MOVING,), (0.35, 0.65, 0.15, 0.7, 0.1, 0.25)),
    "marching": Concept((MOVING,), (0.0, 0.2, 0.8, 0.0, 0.4, 0.1)),
    "waving": Concept((MOVING,), (0.2, 0.25, 0.45, 0.25, 0.3, 0.5)),
    "music": Concept((HEARD,), (0.4, 0.5, 0.45, 0.85, 0.2, 0.2)),
    "singing": Concept((HEARD,), (0.7, 0.2, 0.1, 0.55, 0.1, 0.15)),
    "bells": Concept((HEARD,), (0.0, 0.7, 0.15, 0.0, 0.3, 0.1)),
    "chatter": Concept((HEARD,), (0.3, 0.2, 0.2, 0.1, 0.5, 0.6)),
    "clapping": Concept((MOVING, HEARD), (0.45, 0.35, 0.15, 0.35, 0.7, 0.1)),
    "drums": Concept((SEEN, HEARD), (0.1, 0.0, 0.7, 0.5, 0.1, 0.05)),
    "confetti": Concept((SEEN, MOVING), (0.25, 0.35, 0.3, 0.15, 0.3, 0.0)),
    "lanterns": Concept((SEEN,), (0.25, 0.3, 0.2, 0.25, 0.2, 0.2), withheld=True),
    "jumping": Concept((MOVING,), (0.35, 0.15, 0.15, 0.35, 0.3, 0.3), withheld=True),
    "birdsong": Concept((HEARD,), (0.2, 0.25, 0.15, 0.1, 0.2, 0.5), withheld=True),
    "fireworks": Concept(
        (SEEN, MOVING, HEARD), (0.7,) * 6, needs=("outdoor", "night"), withheld=True
    ),
}

# What people do with their bodies. They do one thing at a time.
ACTIONS = ("dancing", "marching", "waving", "clapping", "jumping")

# What dresses a scene. Every clip has some.
DECORATIONS = (
    "cake",
    "balloons",
    "bunting",
    "flower arch",
    "stage lights",
    "graduation caps",
    "picnic blanket",
    "drums",
    "lanterns",
    "trees",
    "houses",
)

# One clip each: its class, and the concepts forced in or out against that class's habit.
ODDITIES: tuple[tuple[str, dict[str, bool]], ...] = (
    ("parade", {"outdoor": False, "marching": True, "drums": True}),
    ("parade", {"cake": True, "flower arch": True, "marching": True, "houses": True}),
    ("picnic", {"outdoor": False, "picnic blanket": True, "chatter": True}),
    ("picnic", {"night": True, "confetti": True, "picnic blanket": True, "trees": True}),
    ("wedding", {"drums": True, "picnic blanket": True, "flower arch": True, "bells": True}),
    ("birthday", {"bells": True, "marching": True, "cake": True, "balloons": True}),
    ("concert", {"cake": True, "bells": True, "stage lights": True, "music": True}),
    ("graduation", {"picnic blanket": True, "drums": True, "graduation caps": True}),
)
