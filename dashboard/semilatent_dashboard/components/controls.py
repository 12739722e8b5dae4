"""Blocks that take a decision. Their actions say what to `do`, and to what."""

from collections.abc import Iterable
from typing import Any

from semilatent.storage.review_draft import MOST_NAME
from semilatent_dashboard.components.blocks import Action, Block, box

YES, MAYBE, NO = "#12a07c", "#c58a0a", "#e5484d"


def button(words: str, does: Action | None, key: str | None = None, **options: Any) -> Block:
    """Options: sign, colour, is_on and help. It takes one press for each turn of its `Desk`."""
    return {"type": "button", "text": words, "does": does, "key": key, **options}


def field(label: str, value: str | None, does: Action, **options: Any) -> Block:
    """Enter sends its `value`. With a `name`, any action has it in `fields` once it is changed."""
    block = {"type": "field", "label": label, "value": value or "", "does": does}
    return block | {"most": MOST_NAME, **options}


def menu(label: str, options: Iterable[tuple[str, str]], does: Action, **more: Any) -> Block:
    """Options are (value, words). A choice sends its `value`."""
    return {"type": "menu", "label": label, "options": list(options), "does": does, **more}


def kept(style: str, *children: Block | None, **options: Any) -> Block:
    """A box in which only what changes is drawn again, so that typing and playing go on."""
    return box(style, *children, kept=True, **options)
