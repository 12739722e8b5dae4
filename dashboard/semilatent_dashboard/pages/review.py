"""Discovered topics one at a time, the most useful first."""

from functools import lru_cache
from typing import Any

import streamlit as st

from semilatent.analysis.topics import Topic
from semilatent.storage.review_draft import MOST_NOTE
from semilatent.storage.run import Run
from semilatent.workflows.comparing import most_alike
from semilatent.workflows.reviewed import reviewed
from semilatent.workflows.topic_queue import QueuedTopic, intruder_check, topic_queue
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Action, Block, bar, box, empty, row, table, text
from semilatent_dashboard.components.controls import NO, YES, button, field, kept, menu
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.intruder import can_be_judged, intruder_blocks
from semilatent_dashboard.components.items import item_facts, item_grid, scored, topic_player
from semilatent_dashboard.components.topics import VERDICTS, review_badges, word_cards
from semilatent_dashboard.context import Context

_ITEMS = 10
_ITEMS_NOTE = "Top items, with the topic's share of their words. ← and → play them in turn."
_most_alike = lru_cache(256)(most_alike)


def show(context: Context, run: Run) -> None:
    header(context, "Review", "Judge and name what was discovered, the most useful first.")
    desk = Desk(context, "review")
    if st.session_state.pop("review-opened", False):
        st.session_state["reviewing"] = "One at a time"
    view = frame.tabs("reviewing", "One at a time", "Whole queue", "History")
    if view == "History":
        desk.history()
    elif not (queue := topic_queue(run)):
        advice = "Train with more topics, to leave room for some."
        desk.draw(None, empty("explore", "This run discovered no topics", advice))
    elif view == "Whole queue":
        desk.draw(_open_from_table, desk.status(_progress(queue)), _table(run, queue))
    else:
        clicked = _Sitting(context, run, desk, queue).show()
        if clicked.get("do") == "promote":
            context.go("promote", topic=clicked["of"])


def _progress(queue: list[QueuedTopic]) -> Block:
    done = sum(one.is_done for one in queue)
    return bar(done / len(queue), f"{done} of {len(queue)} reviewed")


def _open_from_table(action: Action) -> None:
    if action["do"] == "open":
        st.query_params["topic"] = action["to"]
        st.session_state["review-opened"] = True


def _table(run: Run, queue: list[QueuedTopic]) -> Block:
    now, rows = reviewed(run), []
    for one in queue:
        review = now.review(one.topic)
        found, asked = review.intruders_found, review.intruders_asked
        rows.append(
            row(
                text(now.names[one.topic.id], "name"),
                box("wrap", *review_badges(now, one.topic) or [text("Waiting", "note")]),
                bar(one.coherence, f"{one.coherence:.2f}"),
                one.like or "–",
                bar(found / asked, f"{found} of {asked}", YES) if asked else "–",
                action={"do": "open", "to": one.topic.id},
            )
        )
    chance = text("Intruders found", help="Guessing finds one in six.")
    return table(["Topic", "Review", "Coherence", "Most like", chance], rows)


def _arrows(items: list[str], chosen: str | None) -> list[Block]:
    return [
        box("hidden", action={"item": items[(items.index(chosen) + by) % len(items)]}, key=key)
        for key, by in (("ArrowLeft", -1), ("ArrowRight", 1))
        if chosen is not None
    ]


class _Sitting:
    """The topic that the address names, or else the first that waits."""

    def __init__(self, context: Context, run: Run, desk: Desk, queue: list[QueuedTopic]) -> None:
        self.catalogue, self.run, self.desk, self.queue = context.opened, run, desk, queue
        self.now, self.ids = reviewed(run), [one.topic.id for one in queue]
        self.seen = self.catalogue.labels.position
        self.state = st.session_state.setdefault(
            f"sitting-{run.path}", {"item": None, "is_checking": False, "checked": set()}
        )

    def show(self) -> Action:
        wanted = st.query_params.get("topic")
        chosen = wanted if wanted in self.ids else self._waiting_after(None)
        if chosen is None:
            advice = "Promote the meaningful ones, or open any of them from the whole queue."
            done = empty("task_alt", "Every topic has been reviewed", advice)
            return self.desk.draw(self._decide, self.desk.status(_progress(self.queue)), done)
        if chosen != wanted:
            st.query_params["topic"] = chosen
        place = self.ids.index(chosen)
        entry = self.queue[place]
        about = {"of": chosen}
        asked = self.now.review(entry.topic).intruders_asked
        if self.state["is_checking"] and chosen not in self.state["checked"]:
            if check := intruder_check(self.run, chosen, asked):
                blocks = intruder_blocks(self.run, check, about | {"seed": asked})
                return self.desk.draw(self._decide, self._status(place, about), *blocks)
            self.desk.tell("This topic has too few items for an intruder check.")
        return self.desk.draw(self._decide, self._status(place, about), self._topic(entry, about))

    def _status(self, place: int, about: Action) -> Block:
        def step(words: str, by: int, key: str) -> Block:
            to = self.ids[(place + by) % len(self.ids)]
            return button(words, about | {"do": "open", "to": to}, key)

        is_on = self.state["is_checking"]
        hint = "Begin each topic by picking the item that does not belong."
        check = button("Intruder check", about | {"do": "check"}, "i", is_on=is_on, help=hint)
        return self.desk.status(
            step("Previous", -1, "k"),
            step("Next", 1, "j"),
            *[check] * can_be_judged(self.run.collection),
            _progress(self.queue),
        )

    def _topic(self, entry: QueuedTopic, about: Action) -> Block:
        run, topic, catalogue = self.run, entry.topic, self.catalogue
        items = run.top_items(topic, _ITEMS)
        item = self.state["item"] if self.state["item"] in items else next(iter(items), None)
        shares = (f"{share:.0%}" for share in run.weights(topic)[run.collection.rows_of(items)])
        tiles = item_grid(
            run.collection, scored(catalogue, zip(items, shares, strict=True)), item, 108
        )
        stage = None
        if item is not None:
            shown = topic_player(run, topic, item)
            playing = shown and shown | {"autoplay": item == self.state["item"]}
            stage = box("card", playing, item_facts(catalogue, item, (run, topic)))
        words = box("columns", *word_cards(run, topic), width=250)
        evidence = kept("stack", text(_ITEMS_NOTE, "note"), tiles, words, *_arrows(items, item))
        return kept("split", evidence, kept("stack", self._form(entry, about), stage))

    def _form(self, entry: QueuedTopic, about: Action) -> Block:
        topic, review = entry.topic, self.now.review(entry.topic)
        verdicts = (
            button(
                name.capitalize(),
                about | {"do": "save", "verdict": name},
                str(number),
                colour=colour,
                sign=sign,
                is_on=review.verdict == name,
            )
            for number, (name, (colour, sign)) in enumerate(VERDICTS.items(), 1)
        )
        save = about | {"do": "save"}
        return kept(
            "card",
            box("wrap", text(self.now.names[topic.id], "heading"), *review_badges(self.now, topic)),
            text(entry.why, "note"),
            field("Name", review.name, save, name="name", key="n", saves=True),
            field("Note", review.note, save, name="note", key="t", saves=True, most=MOST_NOTE),
            box("fill", *verdicts),
            box("fill", *self._other_actions(topic, about)),
        )

    def _other_actions(self, topic: Topic, about: Action) -> list[Block]:
        review, save = self.now.review(topic), about | {"do": "save"}
        others = (
            (other.id, f"{self.now.names[other.id]} · {alike:.0%} alike")
            for other, alike in _most_alike(self.run, topic.id)
            if other.id in self.ids and self.now.is_shown(other)
        )
        merge = menu("Merge into…", others, about | {"do": "merge"}, key="m")
        if review.merged_into:
            merge = button("Unmerge", save | {"merged_into": None}, "m")
        hiding = save | {"hidden": not review.hidden}
        return [
            merge,
            button("Show again" if review.hidden else "Hide", hiding, "h"),
            button("Promote", about | {"do": "promote"}, "o", help="Make it an attribute."),
        ]

    def _waiting_after(self, topic_id: str | None) -> str | None:
        place = self.ids.index(topic_id) + 1 if topic_id in self.ids else 0
        later = self.queue[place:] + self.queue[:place]
        return next((q.topic.id for q in later if not q.is_done and q.topic.id != topic_id), None)

    def _decide(self, action: Action) -> None:
        does, topic_id = action.get("do"), action.get("of") or st.query_params.get("topic")
        aspects: dict[str, Any] = {
            key: action[key] for key in ("verdict", "hidden", "merged_into") if key in action
        }
        if does == "merge":
            aspects["merged_into"] = action["value"]
        is_done = any(aspects.values())
        if topic_id is not None and (aspects := aspects | self._typed(action, topic_id)):
            saved = self.desk.reviewer.review_topic(self.run, topic_id, seen=self.seen, **aspects)
            self.desk.saved(saved)
        self.state["item"] = None if does else action.get("item")
        if is_done:
            st.query_params["topic"] = self._waiting_after(topic_id) or ""
        elif does == "open":
            st.query_params["topic"] = action["to"]
        elif does == "undo" and (action["about"] or "").startswith(f"{self.run.name} "):
            st.query_params["topic"] = action["about"].split()[-1]
        elif does == "check":
            self.state["is_checking"] = not self.state["is_checking"]
        elif does == "intruder":
            self._answer(action)

    def _typed(self, action: Action, topic_id: str) -> dict[str, str]:
        """The name and note, if they were changed and have not been saved yet."""
        typed = {key: words for key, words in action.get("fields", {}).items() if key != "marks"}
        if not typed or action.get("do") == "undo":
            return {}
        review = reviewed(self.run).review(self.run.topic(topic_id))
        return {key: words for key, words in typed.items() if words != (getattr(review, key) or "")}

    def _answer(self, action: Action) -> None:
        if check := intruder_check(self.run, action["of"], action["seed"]):
            is_found = action["item"] == check.intruder
            self.desk.reviewer.answer_intruder(self.run, action["of"], is_found)
            self.state["checked"].add(action["of"])
            words = "You found the intruder." if is_found else f"The intruder was {check.intruder}."
            self.desk.tell(words, YES if is_found else NO)
