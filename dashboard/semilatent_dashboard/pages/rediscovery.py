"""Withheld attributes that a run found by itself, and discovered topics that match nothing."""

from functools import lru_cache

import streamlit as st

from semilatent.figures.style import KINDS
from semilatent.storage.run import Run
from semilatent.workflows.comparing import Match, rediscovery, taught
from semilatent.workflows.reviewed import Reviewed, reviewed
from semilatent_dashboard.components.blocks import (
    Block,
    bar,
    box,
    draw,
    empty,
    figures,
    grid,
    row,
    section,
    table,
    text,
)
from semilatent_dashboard.components.frame import Pager
from semilatent_dashboard.components.pairs import pair_view
from semilatent_dashboard.components.topics import topic_badge, topic_card
from semilatent_dashboard.context import Context

_rediscovery = lru_cache(16)(rediscovery)
_PAGE = 6


def show(context: Context, first: Run, second: Run) -> None:
    reference, run = sorted([first, second], key=lambda one: -len(taught(one)))
    found = _rediscovery(reference, run)
    now = reviewed(run)
    novel = [match.topic for match in found.novel if match.topic and now.is_shown(match.topic)]
    withheld = found.rediscovered + found.missed
    if not withheld:
        advice = "Compare a run with one that was trained on fewer attributes."
        draw("withheld", empty("sell", "Neither run had attributes withheld", advice))
        return
    key = f"match-{reference.path}-{run.name}"
    chosen = withheld[st.session_state.get(key, 0)]
    pair = None
    if chosen.attribute and chosen.topic:
        pair = box(
            "stack",
            *pair_view((reference, chosen.attribute), (run, chosen.topic), chosen.similarity),
        )
    totals = figures(
        (str(len(withheld)), f"attributes withheld from {run.name}"),
        (str(len(found.rediscovered)), "rediscovered"),
        (str(len(novel)), "discovered topics that match nothing"),
    )
    note = f"Each with its nearest topic. From {found.threshold:.2f}, the two count as one."
    pairs = _matches(withheld, found.threshold, reviewed(reference), now)
    matches = section("Withheld attributes", note, pairs)
    pager = Pager("novel", len(novel), _PAGE, key)
    cards = (topic_card(run, topic.id) for topic in novel[pager.rows])
    note = f"Like no attribute of {reference.name}, so perhaps missing from your ontology."
    clicked = draw(
        "rediscovery",
        box("halves", box("stack", totals, matches), pair),
        section("Matching nothing", note, grid(cards, 290)) if novel else None,
        on_action=lambda action: st.session_state.update({key: action.get("match", 0)}),
    )
    pager.controls()
    context.follow(clicked)


def _matches(matches: list[Match], threshold: float, reference: Reviewed, now: Reviewed) -> Block:
    rows = []
    for place, match in enumerate(matches):
        is_found = match.similarity >= threshold
        rows.append(
            row(
                topic_badge(reference.named(match.attribute)) if match.attribute else "–",
                topic_badge(now.named(match.topic)) if match.topic else "–",
                bar(
                    match.similarity,
                    f"{match.similarity:.2f}",
                    KINDS["discovered"].colour if is_found else "gray",
                ),
                text("Rediscovered", "name") if is_found else text("Missed", "note"),
                action={"match": place} if match.topic else None,
            )
        )
    return table(["Attribute", "Nearest topic", "Similarity", ""], rows)
