"""A discovered topic becomes an attribute, by yes or no on a few items at a time."""

from dataclasses import dataclass, field

import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.storage.run import Run
from semilatent.workflows.promoting import answers_so_far, next_round
from semilatent.workflows.reviewed import Reviewed, reviewed
from semilatent.workflows.topic_queue import topic_queue
from semilatent_dashboard.components import controls, frame
from semilatent_dashboard.components.asking import asking
from semilatent_dashboard.components.blocks import (
    Action,
    Block,
    badge,
    box,
    empty,
    more,
    section,
    text,
)
from semilatent_dashboard.components.controls import NO, YES, button, kept, menu
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.items import item_facts, item_grid, topic_player
from semilatent_dashboard.components.topics import review_badges, topic_card
from semilatent_dashboard.context import Context

_ANSWERS_SHOWN = 24
_STAGES = {
    "likely": "These are its likeliest items.",
    "instructive": "Your answers on these will teach the most.",
}
_BUTTONS = [
    button("Yes", None, "y", mark=True, colour=YES),
    button("No", None, "n", mark=False, colour=NO),
]


@dataclass
class _Round:
    """It stays as it is while it is being answered."""

    ids: list[str] = field(default_factory=list)
    advice: str = ""
    seen: int | None = None
    details: dict[str, list[Block | None]] = field(default_factory=dict)
    marks: dict[str, bool] = field(default_factory=dict)  # As the browser shows them
    version: int = 0
    passed: set[str] = field(default_factory=set)  # Shown in earlier rounds


def show(context: Context, run: Run) -> None:
    header(context, "Promote", "Turn a discovered topic into an attribute, with a few answers.")
    desk, now = Desk(context, "promote"), reviewed(run)
    if not (topics := _candidates(now)):
        advice = "Train with more topics, or show a hidden one again."
        desk.draw(None, empty("explore", "There is no topic to promote", advice))
        return
    topic = next((one for one in topics if one.id == st.query_params.get("topic")), topics[0])
    if st.query_params.get("topic") != topic.id:
        st.query_params["topic"] = topic.id
    promotion = _Promotion(context, now, desk, topic)
    others = (
        (one.id, now.names[one.id] + " (attribute)" * (one.kind == "attribute"))
        for one in topics
        if one is not topic
    )
    status = desk.status(menu("Another topic…", others, {"do": "open"}, key="t"))
    context.follow(desk.draw(promotion.decide, status, *promotion.blocks()))


def _candidates(now: Reviewed) -> list[Topic]:
    """The promoted first, then the meaningful and the named, each in the queue's order.

    Attributes come last, so that answering can go on after a retraining.
    """

    def rank(topic: Topic) -> tuple[bool, ...]:
        one = now.review(topic)
        return not one.promoted, one.verdict != "meaningful", one.verdict == "junk", not one.name

    discovered = filter(now.is_shown, (one.topic for one in topic_queue(now.run)))
    return sorted(discovered, key=rank) + [t for t in now.run.topics if t.kind == "attribute"]


class _Promotion:
    def __init__(self, context: Context, now: Reviewed, desk: Desk, topic: Topic) -> None:
        self.catalogue, self.now, self.desk, self.topic = context.opened, now, desk, topic
        self.run, self.attribute = now.run, now.review(topic).promoted or ""
        if topic.kind == "attribute":
            self.attribute = now.attributes[topic.name]
        key = f"round-{self.run.path}-{topic.id}-{self.attribute}"
        self.round: _Round = st.session_state.setdefault(key, _Round())

    def blocks(self) -> list[Block]:
        if not self.attribute:
            return [self._naming()]
        answers = answers_so_far(self.run, self.attribute)
        if not self.round.ids:
            self._begin(answers)
        if not self.round.ids:
            advice = "Retrain to learn the attribute from your answers."
            return [
                empty("task_alt", "No item is left to ask about", advice),
                self._so_far(answers),
            ]
        asked = [(item, _BUTTONS, self._detail(item)) for item in self.round.ids]
        n_yes = sum(answers.values())
        question = section(f"Does it have “{self.attribute}”?", self.round.advice)
        tally = box(
            "wrap",
            badge(f"{n_yes} yes", YES, "check"),
            badge(f"{len(answers) - n_yes} no", NO, "close"),
            button("Next round", {"do": "next"}, "m", is_on=len(self.round.marks) == len(asked)),
        )
        return [
            kept("spread", question, tally),
            asking(self.run.collection, asked, 135, self.round.marks, self.round.version),
            self._so_far(answers),
        ]

    def _naming(self) -> Block:
        name, does = self.now.review(self.topic).name, {"do": "promote"}
        advice = (
            "You will be asked about a few items at a time. The others stay unknown. "
            "The name of an existing attribute adds your answers to that one."
        )
        form = kept(
            "card",
            section(f"Make an attribute of {self.now.names[self.topic.id]}", advice),
            box("wrap", *review_badges(self.now, self.topic)),
            controls.field("The attribute's name", name, does, name="name", key="n"),
            button("Make it an attribute", does, "o", sign="sell", is_on=True),
        )
        return kept("halves", topic_card(self.run, self.topic.id), form)

    def _begin(self, answers: dict[str, bool]) -> None:
        together = [one.id for one in (self.topic, *self.now.merged(self.topic))]
        with frame.placing():
            found = next_round(self.run, together, answers, skipped=self.round.passed)
        self.round.ids, self.round.details = found.ids, {}
        self.round.advice = f"{_STAGES[found.stage]} Leave out any that you cannot judge."
        self.round.seen = self.catalogue.labels.position
        self._show_marks(answers)

    def _show_marks(self, answers: dict[str, bool]) -> None:
        self.round.marks = {item: answers[item] for item in self.round.ids if item in answers}
        self.round.version += 1

    def _detail(self, item: str) -> list[Block | None]:
        if item not in self.round.details:
            about = self.run, self.topic
            facts = item_facts(self.catalogue, item, about)
            self.round.details[item] = [topic_player(self.run, self.topic, item), facts]
        return self.round.details[item]

    def _so_far(self, answers: dict[str, bool]) -> Block:
        cards = []
        for value, title in ((True, "Has it"), (False, "Lacks it")):
            items = [item for item, answer in answers.items() if answer == value]
            tiles = item_grid(
                self.run.collection, ((i, "") for i in items[:_ANSWERS_SHOWN]), None, 76
            )
            rest = more(len(items), _ANSWERS_SHOWN)
            cards.append(box("card", text(f"{title} · {len(items):,}", "name"), tiles, rest))
        note = "By all reviewers. Click one to judge it again."
        answered = section("Answered so far", note, box("columns", *cards, width=300))
        return answered if answers else box("hidden")

    def decide(self, action: Action) -> None:
        does, fields, reviewer = action.get("do"), action.get("fields", {}), self.desk.reviewer
        for item, value in fields.get("marks", {}).items():
            if item in self.round.ids and self.round.marks.get(item) != value:
                saved = reviewer.set_attribute(item, self.attribute, value, seen=self.round.seen)
                self.round.marks[item] = value
                self.desk.saved(saved)
        if does == "promote":
            name = fields.get("name", self.now.review(self.topic).name or "")
            reviewer.promote(self.run, self.topic.id, name)
        elif does == "open":
            st.query_params["topic"] = action["value"]
        elif does == "next":
            self.round.passed.update(self.round.ids)
            self.round.ids = []
        elif self.attribute and (does == "undo" or "item" in action):
            if "item" in action:
                self.round.ids = list(dict.fromkeys([action["item"], *self.round.ids]))
            self._show_marks(answers_so_far(self.run, self.attribute))
