"""A few items to judge, with the chosen one playing beside them."""

from collections.abc import Iterable, Sequence

from semilatent.storage.collection import Collection
from semilatent_dashboard.components.blocks import Block, box, text
from semilatent_dashboard.components.items import poster

Asked = tuple[str, Sequence[Block], Sequence[Block | None]]  # An id, its buttons and its detail


def asking(
    collection: Collection,
    asked: Iterable[Asked],
    width: int,
    marks: dict[str, bool] | None = None,
    version: int = 0,
) -> Block:
    """Buttons with a `mark` change at once. `marks` overrule them when `version` changes."""
    items = [
        {
            "id": item_id,
            "face": box(
                "card",
                poster(collection, item_id) or text(item_id, "name"),
                box("even", *buttons),
                help=item_id,
            ),
            "detail": [block for block in detail if block],
        }
        for item_id, buttons, detail in asked
    ]
    ticked = {"given": marks or {}, "picks": version}
    return {"type": "asking", "items": items, "width": width, "ticked": ticked}
