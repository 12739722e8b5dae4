"""What the keys of an estimator's X mean."""

from collections.abc import Iterable

LONE_MODALITY = "words"
TEXT = "text"
VECTORS = ":vectors"  # a key that ends so holds signed vectors, for the kernel machines alone


def is_vectors(name: str) -> bool:
    return name.endswith(VECTORS)


def with_words(names: Iterable[str]) -> list[str]:
    return [name for name in names if not is_vectors(name)]


def media_of(names: Iterable[str]) -> list[str]:
    """The keys other than text; text itself where there is nothing else."""
    names = list(names)
    return [name for name in names if name != TEXT] or names
