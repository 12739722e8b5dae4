"""Two topics side by side, and together on one frame."""

from semilatent.analysis.topics import Topic
from semilatent.storage.run import Run
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.word_places import shared_items
from semilatent_dashboard.components.blocks import Block, bar, box, section, text
from semilatent_dashboard.components.items import pair_player
from semilatent_dashboard.components.topics import topic_card


def pair_view(
    first: tuple[Run, Topic], second: tuple[Run, Topic], similarity: float
) -> list[Block]:
    is_comparable = similarity >= 0  # NaN is not
    score = bar(similarity, f"{similarity:.2f}", help="The cosine between their words")
    head = section(
        " and ".join(reviewed(run).names[topic.id] for run, topic in (first, second)),
        "" if is_comparable else "They show in no common modality.",
        score if is_comparable else None,
    )
    shown = [
        box("tight", together, text(f"Both on {item}, where they are strongest together.", "note"))
        for item in shared_items(first, second, 1)
        if (together := pair_player([first, second], item)) and together["traces"]
    ]
    cards = (
        box("tight", text(run.name, "label"), topic_card(run, topic.id))
        for run, topic in (first, second)
    )
    return [box("card.pair", head, *shown), box("columns", *cards, width=190)]
