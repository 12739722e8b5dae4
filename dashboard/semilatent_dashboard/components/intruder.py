"""The intruder check: which of these items does not belong with the others?"""

from functools import lru_cache

from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.topic_queue import IntruderCheck
from semilatent_dashboard.components.asking import asking
from semilatent_dashboard.components.blocks import Action, Block, section, text
from semilatent_dashboard.components.controls import button
from semilatent_dashboard.components.items import MEDIA, player

_MOST_CHARACTERS = 600


@lru_cache(8)
def can_be_judged(collection: Collection) -> bool:
    """Whether there is media or text to pick an intruder by."""
    items = collection.items
    return bool((items["kind"].isin(MEDIA) | (items["text"] != "")).any())


def intruder_blocks(run: Run, check: IntruderCheck, about: Action) -> list[Block]:
    """Labels and marks are left out, since they would give the answer away."""
    collection = run.collection
    texts = collection.items["text"].take(collection.rows_of(check.ids))
    asked = [
        (
            item,
            [button("Intruder", about | {"do": "intruder", "item": item}, "x")],
            [player(collection, item), text(words[:_MOST_CHARACTERS])],
        )
        for item, words in zip(check.ids, texts, strict=True)
    ]
    advice = "The others are among this topic's top items. Click one, or use ← and →, to play it."
    return [section("Which one does not belong?", advice), asking(collection, asked, 170)]
