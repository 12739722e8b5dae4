"""Layouts as plain values, which one browser component draws (see web/).

A hundred blocks cost one element, where a hundred widgets take seconds. Strings in blocks are
always shown as typed, so users' names and text belong here and not in Markdown.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import streamlit as st

from semilatent.figures.style import ACCENT

Block = dict[str, Any]
Child = Block | str | None
Action = dict[str, Any]

WEB = Path(__file__).parent / "web"
_SCRIPTS = ("core", "layout", "media", "player", "controls", "ties")


@cache
def _component() -> Any:
    return st.components.v2.component(
        "blocks",
        html='<div class="root">\n</div>',
        css=(WEB / "blocks.css").read_text(encoding="utf-8"),
        js="\n".join((WEB / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS),
    )


def draw(key: str, *blocks: Block | None, on_action: Any = None) -> Action:
    """Show blocks, and return the action of the one that was just clicked, or else {}.

    `on_action(action)` is called before the page runs again, as a widget's callback is.
    An action {"go": arguments of `Context.go`} opens another page instead.
    """
    key = f"blocks-{key}"

    def changed() -> None:
        if on_action and (action := st.session_state[key].get("action")) and "go" not in action:
            on_action(action)

    data = [block for block in blocks if block]
    action = _component()(key=key, data=data, on_action_change=changed).get("action") or {}
    if "go" in action:
        st.session_state["going"] = action["go"]
        st.rerun()
    return action


def box(style: str, *children: Child, **options: Any) -> Block:
    """A container with a style of blocks.css. Options: width, colour, help and action."""
    return {"type": "box", "style": style, "children": [c for c in children if c], **options}


def grid(children: Iterable[Child], width: int) -> Block:
    """As many columns as fit, each at least that many pixels wide."""
    return box("grid", *children, width=width)


def text(words: str, style: str = "plain", **options: Any) -> Block:
    """Styles: title, heading, name, label, one-line, note, number, problem, warning."""
    return {"type": "text", "style": style, "text": words, **options}


def more(total: int, n_shown: int) -> Block | None:
    """Says how much of a list is left out, if any is."""
    return text(f"and {total - n_shown:,} more", "note") if total > n_shown else None


def item_name(item_id: str) -> Block:
    return {"type": "item_name", "text": item_id}


def badge(words: str, colour: str | None = None, sign: str = "", **options: Any) -> Block:
    return {"type": "badge", "text": words, "colour": colour, "sign": sign, **options}


def bar(share: float, words: str, colour: str = ACCENT, **options: Any) -> Block:
    return stacked_bar([(share, colour)], words, **options)


def stacked_bar(parts: Iterable[tuple[float, str]], words: str, **options: Any) -> Block:
    shares = [[round(float(share), 3) if share > 0 else 0, colour] for share, colour in parts]
    return {"type": "bar", "parts": shares, "text": words, **options}


def bars(rows: Iterable[tuple[str | Block, Block]]) -> Block:
    """Named bars, one under another."""
    named = ((text(name, "label") if isinstance(name, str) else name, own) for name, own in rows)
    return box("bars", *chain.from_iterable(named))


def row(*cells: Child, **options: Any) -> Block:
    return {"type": "row", "cells": list(cells), **options}


def table(head: Sequence[Child], rows: Iterable[Block]) -> Block:
    return {"type": "table", "head": list(head), "rows": list(rows)}


def figures(*entries: tuple[str, str]) -> Block:
    """A line of large numbers, each with what it counts."""
    cards = (box("card", box("tight", text(n, "number"), text(of, "note"))) for n, of in entries)
    return box("columns", *cards, width=120)


def section(title: str, note: str, *children: Child) -> Block:
    head = box("tight", text(title, "heading"), text(note, "note") if note else None)
    return box("stack", head, *children)


def empty(sign: str, title: str, advice: str) -> Block:
    return box(
        "empty", {"type": "icon", "name": sign}, text(title, "heading"), text(advice, "note")
    )
