"""Which attributes are seen, move or are heard."""

import pandas as pd

from semilatent.figures.shares import shares_figure
from semilatent.figures.style import ACCENT, how_it_shows, modality_look
from semilatent.storage.run import Run
from semilatent.workflows.listings import association_table, top_attributes
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.sides import has_sides
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import (
    Block,
    bar,
    bars,
    box,
    draw,
    empty,
    row,
    section,
    table,
    text,
)
from semilatent_dashboard.components.topics import modality_badge, opening
from semilatent_dashboard.context import Context

_PAGE = 50
_STRENGTH = (
    "How well each modality alone finds the attribute among items of one class, on held-out items: "
    "0 is chance and 1 is perfect (2 × AUC − 1). A dash is no better than chance."
)
_SHARES = (
    "How the words of each attribute's topic divide among the modalities (the paper's Σγ). "
    "It favours modalities that have many words, whether or not they tell anything."
)


def show(context: Context, run: Run) -> None:
    frame.header("Modalities", "Which of your attributes are seen, which move and which are heard.")
    if not run.summary.attributes:
        advice = "Train with some attributes to learn how each one shows."
        draw("modalities", empty("sell", "This run has no attributes", advice))
        return
    of_topics = ["Share of words"] * (not has_sides(run))  # DAC_mmst has no topics for attributes.
    view = frame.tabs("by", "By attribute", "By modality", *of_topics)
    strength, names = association_table(run), reviewed(run).attributes
    if view == "By modality":
        draw("modalities", *_top(strength.rename(names)))
        return
    pager = frame.Pager("modalities", len(strength), _PAGE, run.path)
    if view == "By attribute":
        context.follow(
            draw("modalities", text(_STRENGTH, "note"), _table(run, strength, pager.rows))
        )
    else:
        draw("modalities", text(_SHARES, "note"))
        figure = shares_figure(association_table(run, "words").rename(names)[pager.rows])
        frame.chart(figure, "shares", "Each attribute's words by modality")
    pager.controls()


def _table(run: Run, strength: pd.DataFrame, shown: slice) -> Block:
    topics = {topic.name: topic for topic in run.topics if topic.kind == "attribute"}
    shows = {
        name: own.index[own].tolist() for name, own in association_table(run, "detected").iterrows()
    }
    shows |= {name: topic.modalities for name, topic in topics.items()}
    ranked = sorted(
        shows, key=lambda n: (not shows[n], how_it_shows(shows[n]), -strength.loc[n].max())
    )
    names = reviewed(run).attributes
    rows = [
        row(
            text(names[attribute], "name"),
            how_it_shows(shows[attribute]),
            *(
                bar(value, f"{value:.2f}", modality_look(name).colour)
                if value > 0
                else text("–", "note")
                for name, value in strength.loc[attribute].items()
            ),
            action=opening(run, topics[attribute]) if attribute in topics else None,
        )
        for attribute in ranked[shown]
    ]
    return table(["Attribute", "How it shows", *map(modality_badge, run.modalities)], rows)


def _top(strength: pd.DataFrame) -> list[Block | None]:
    singles: list[Block] = []
    pairs: list[Block] = []
    for names, best in top_attributes(strength, 6).items():
        colour = modality_look(names[0]).colour if len(names) == 1 else ACCENT
        ranked = bars((name, bar(value, f"{value:.2f}", colour)) for name, value in best.items())
        body = ranked if len(best) else text("No attribute shows here.", "note")
        card = box("card", box("wrap", *map(modality_badge, names)), body, colour=colour)
        (singles if len(names) == 1 else pairs).append(card)
    both = "Attributes that show in both of two modalities."
    return [
        section(
            "In one modality",
            "The attributes that each finds best.",
            box("grid", *singles, width=240),
        ),
        section("In two at once", both, box("grid", *pairs, width=240)) if pairs else None,
    ]
