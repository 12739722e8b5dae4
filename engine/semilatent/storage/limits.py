"""The largest sources that import accepts. docs/input.md states them."""

from semilatent.errors import SemilatentError

ITEMS = 2_000_000
COLUMNS = 10_000
TABLE_BYTES = 1 << 30
TABLE_CELLS = 100_000_000
CELL_CHARACTERS = 1_000_000
ATTRIBUTES = 10_000
ATTRIBUTE_VALUES = 250_000_000
HISTOGRAM_WORDS = 1_000_000
HISTOGRAM_BYTES = 64 << 30  # They are read in blocks.
COUNT = 1e12  # Sums of products of counts must fit in float32.
NUMBERS_AT_ONCE = 2_000_000_000  # In one array that is held whole
DIMENSIONS = 16_384
ZIP_BYTES = 100 << 30
UPLOAD_MEGABYTES = 4000


def exceeded(what: str, limit: int) -> SemilatentError:
    """For where counting them all would take long."""
    return SemilatentError(f"Too many {what}: the limit is {limit:,}.")


def check(what: str, found: int, limit: int) -> None:
    if found > limit:
        raise SemilatentError(f"Too many {what}: {found:,}, and the limit is {limit:,}.")
