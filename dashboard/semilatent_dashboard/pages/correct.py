"""Three queues of labels to put right, one entry at a time."""

from functools import partial

from semilatent.storage.run import Run
from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.correcting import (
    ATTRIBUTES,
    CLASSES,
    UNLABELLED,
    Suggestion,
    evidence,
    queue,
)
from semilatent.workflows.new_classes import accept
from semilatent.workflows.reviewed import reviewed
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Action, Block, badge, box, empty, section, text
from semilatent_dashboard.components.controls import MAYBE, YES, button, field, kept, menu
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.items import item_facts, player, topic_player
from semilatent_dashboard.components.topics import topic_badge
from semilatent_dashboard.context import Context

_QUEUES = {
    "Wrong classes": CLASSES,
    "Wrong or missing attributes": ATTRIBUTES,
    "Label next": UNLABELLED,
}
_WHY_EMPTY = {
    CLASSES: "No class is in doubt. After retraining, some may be.",
    ATTRIBUTES: "No detector contradicts a label. Attributes that are given by class are left out.",
    UNLABELLED: "Every training item has a class, or was skipped.",
}
_MOST_BUTTONS = 10  # One for each digit


def show(context: Context, run: Run) -> None:
    header(context, "Correct", "Labels that look wrong, and the items most worth labelling.")
    desk = Desk(context, "correct")
    view = frame.tabs("queue", *_QUEUES, "History")
    if view == "History":
        desk.history()
        return
    with frame.placing():
        found = queue(run, _QUEUES[view])
    if found.entries:
        body = _entry(context.opened, run, found.entries[0], found.position)
    else:
        body = empty("task_alt", "Nothing waits here", _WHY_EMPTY[_QUEUES[view]])
    status = desk.status(text(f"{found.n_waiting:,} waiting", "name"))
    context.follow(desk.draw(partial(_decide, desk, run), status, body))


def _entry(catalogue: Catalogue, run: Run, entry: Suggestion, seen: int) -> Block:
    topic = evidence(run, entry)
    shown = topic_player(run, topic, entry.id) if topic else player(run.collection, entry.id)
    facts = item_facts(catalogue, entry.id, (run, topic) if topic else None)
    about = {"queue": entry.queue, "item": entry.id, "attribute": entry.attribute, "seen": seen}
    question, choices = (
        _about_attribute(entry, about)
        if entry.attribute
        else _about_class(_class_names(catalogue, run), entry, about)
    )
    pointer = None
    if topic:
        pointer = box("wrap", text("Evidence", "note"), topic_badge(reviewed(run).named(topic)))
    held_out = "A change is marked, and metrics are given with and without such changes."
    form = box(
        "card.question",
        section(question, entry.why),
        pointer,
        *choices,
        field("A new class", "", about | {"do": "new"}, key="n")
        if entry.queue == UNLABELLED
        else None,
        button("Skip", about | {"do": "skip"}, "s", help="It leaves this queue. No label changes."),
        box("wrap", badge("Test item", MAYBE), text(held_out, "note")) if entry.is_test else None,
    )
    return kept("split", box("card", shown and shown | {"autoplay": True}, facts), form)


def _class_names(catalogue: Catalogue, run: Run) -> list[str]:
    target = run.collection.column_name(run.summary.settings.target)
    names = catalogue.labels.class_names if target == "class" else run.collection.column(target)
    return sorted(filter(None, set(names)))


def _accept(words: str, about: Action, entry: Suggestion) -> Block:
    does = about | {"do": "set", "value": entry.suggested}
    return button(f"Accept: {words}", does, "a", sign="check", colour=YES, is_on=True)


def _about_class(names: list[str], entry: Suggestion, about: Action) -> tuple[str, list[Block]]:
    question, choices, change = "Which class is it?", [], about | {"do": "set"}
    if entry.suggested is not None:
        choices.append(_accept(str(entry.suggested), about, entry))
    if entry.given is not None:
        question = f"Is it “{entry.suggested}”, and not “{entry.given}”?"
        choices.append(button(f"Keep: {entry.given}", about | {"do": "keep"}, "k"))
    if len(names) > _MOST_BUTTONS:
        return question, [
            *choices,
            menu("Change to…", zip(names, names, strict=True), change, key="c"),
        ]
    are_digits = set(names) <= set("0123456789")
    others = [  # A class keeps its digit from one entry to the next.
        button(name, change | {"value": name}, name if are_digits else str(number % 10))
        for number, name in enumerate(names, 1)
        if name not in (entry.given, entry.suggested)
    ]
    return question, choices + [text("Or change to", "note"), box("fill", *others)] * bool(others)


def _about_attribute(entry: Suggestion, about: Action) -> tuple[str, list[Block]]:
    agreed, other = ("it has it", "it lacks it")[:: 1 if entry.suggested else -1]
    if entry.given is None:
        refusal = button(f"Change: {other}", about | {"do": "set", "value": False}, "k")
    else:
        refusal = button(f"Keep: {other}", about | {"do": "keep"}, "k")
    return f"Does it have “{entry.attribute}”?", [_accept(agreed, about, entry), refusal]


def _decide(desk: Desk, run: Run, action: Action) -> None:
    if "queue" not in action:
        return
    reviewer, target = desk.reviewer, run.summary.settings.target
    item, attribute, seen = action["item"], action["attribute"], action["seen"]
    if action["do"] == "skip":
        saved = reviewer.skip(action["queue"], item, attribute)
    elif action["do"] == "keep":
        saved = reviewer.confirm(item, attribute, target=target, seen=seen)
    elif action["do"] == "new":
        saved = accept(reviewer, run, action["value"], [item])
    elif attribute:
        value = action["value"]
        saved = reviewer.set_attribute(item, attribute, value, seen=seen, suggested_by=run.name)
    else:
        name = action["value"]
        saved = reviewer.set_class(item, name, target=target, seen=seen, suggested_by=run.name)
    desk.saved(saved)
