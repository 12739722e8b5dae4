"""A class that the run never saw, from its attributes, a few examples, or both."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.figures.style import KINDS
from semilatent.storage.names import tidy
from semilatent.storage.run import Run
from semilatent.workflows.new_classes import (
    KNOWN,
    NOTHING,
    Matches,
    NewClass,
    accept,
    current_classes,
    describable,
    least_familiar,
    match_items,
)
from semilatent.workflows.placing import Placed, own_items, uploaded_items
from semilatent_dashboard.components import controls, frame
from semilatent_dashboard.components.blocks import Action, Block, box, empty, grid, section, text
from semilatent_dashboard.components.controls import YES, button, kept
from semilatent_dashboard.components.desk import Desk, header
from semilatent_dashboard.components.items import item_dialog
from semilatent_dashboard.components.matches import (
    TILE_WIDTH,
    choice,
    description_card,
    examples_card,
    match_tile,
    reason_badges,
)
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context

_PAGE, _MATCHES = 12, 0
_VIEWS = {_MATCHES: "Matches", KNOWN: "Like a known class", NOTHING: "Fit nothing"}
_NONE_HERE = {
    _MATCHES: ("No item matches", "The other two lists begin with the nearest misses."),
    KNOWN: ("None is like a known class", "Every item is a match, or fits nothing."),
    NOTHING: ("Every item fits something", "Each is a match, or is like a known class."),
}


@dataclass
class _Draft:
    """The class that is being made. It is in no log until it is accepted."""

    everything: bool  # whether items that have a class are judged too
    name: str = ""
    attributes: dict[str, int] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    view: int = _MATCHES
    shown: list[str] = field(default_factory=list)  # The matches on the screen
    uploads: tuple[list[str], Placed | None] = ([], None)
    n_cleared: int = 0


def show(context: Context, run: Run) -> None:
    top = st.container(horizontal=True, wrap=False)
    with top:
        header(context, "New classes", "Describe a class, show a few examples of it, or both.")
    desk = Desk(context, "new-classes")
    try:
        with frame.placing():
            items = own_items(run)
    except SemilatentError as error:
        desk.draw(None, empty("new_label", "This run cannot look for new classes", str(error)))
        return
    search = _Search(run, desk, items)
    with top:
        search.uploader()
    sides = kept("example", search.definition(), search.results())
    clicked = desk.draw(search.decide, desk.status(*search.scope()), sides)
    search.pager.controls()
    context.follow(clicked)
    if "item" in clicked:
        item_dialog(context.opened, clicked["item"])


class _Search:
    pager: frame.Pager

    def __init__(self, run: Run, desk: Desk, items: Placed) -> None:
        self.run, self.desk, self.items = run, desk, items
        self.classes, self.key = current_classes(run), f"new-class-{run.path}"
        self.unlabelled = pd.isna(self.classes)
        self.draft: _Draft = st.session_state.setdefault(
            self.key, _Draft(bool(self.unlabelled.sum() < _PAGE))
        )
        self.names = list(describable(run))
        self.draft.attributes = {n: v for n, v in self.draft.attributes.items() if n in self.names}

    def uploader(self) -> None:
        run, draft = self.run, self.draft
        if all(run.collection.modality(name).origin != "media" for name in run.modalities):
            return
        with st.popover("Upload examples", icon=":material/upload_file:"):
            label = "Videos, images or sounds of the class. They do not join the collection."
            key = f"{self.key}-{draft.n_cleared}"
            files = st.file_uploader(label, accept_multiple_files=True, key=key)
        if (ids := [file.file_id for file in files]) == draft.uploads[0]:
            return
        draft.uploads = ids, None
        try:
            with st.spinner("Turning them into words…", show_time=True):
                found = uploaded_items(run, {one.name: one for one in files}) if files else None
        except SemilatentError as error:
            self.desk.tell(str(error))
            return
        draft.uploads = ids, found
        for one in found.skipped if found else []:
            self.desk.tell(f"Skipped {one['id']}: {one['reason']}")

    def scope(self) -> list[Block]:
        sizes = {False: int(self.unlabelled.sum()), True: len(self.unlabelled)}
        words = {False: "Items without a class", True: "All items"}
        return [
            choice(words[value], size, value == self.draft.everything, {"do": "scope", "to": value})
            for value, size in sizes.items()
        ]

    def definition(self) -> Block:
        draft, uploaded = self.draft, self.draft.uploads[1]
        name = controls.field("The class's name", draft.name, {"do": "name"}, name="name", key="n")
        return kept(
            "stack",
            kept("fill", name, button("Start again", {"do": "clear"}, sign="restart_alt")),
            examples_card(self.run, draft.examples, [] if uploaded is None else [*uploaded.ids]),
            description_card(self.names, draft.attributes),
        )

    def results(self) -> Block:
        draft, uploaded = self.draft, self.draft.uploads[1]
        asked = (self.unlabelled | draft.everything) & (self.classes != draft.name)
        if not (draft.attributes or draft.examples or uploaded):
            return self._starters(least_familiar(self.run, asked))
        asked[self.items.rows_of(list(draft.refused))] = False
        outside = uploaded.places[uploaded.has_media] if uploaded else None
        new = NewClass(draft.name, draft.attributes, draft.examples, outside)
        return self._matches(match_items(self.run, [new], self.items, asked))

    def _page(self, rows: np.ndarray) -> np.ndarray:
        self.pager = frame.Pager("new", len(rows), _PAGE, self.draft.attributes, self.draft.view)
        return rows[self.pager.rows]

    def _starters(self, rows: np.ndarray) -> Block:
        tiles = [
            match_tile(self.run, self.items.ids[row], self.classes[row]) for row in self._page(rows)
        ]
        note = "Set an attribute, or take an example. These are least like the known classes."
        return section("What should the class be like?", note, grid(tiles, TILE_WIDTH))

    def _matches(self, found: Matches) -> Block:
        draft = self.draft
        views = [
            choice(words, len(found.places_of(to)), to == draft.view, {"do": "view", "to": to})
            for to, words in _VIEWS.items()
        ]
        places = self._page(found.places_of(draft.view))
        draft.shown = found.ids(places) if draft.view == _MATCHES else []
        columns = found.ids(places), found.rows[places], found.fits[places]
        tiles = [
            match_tile(self.run, item_id, self.classes[row], fit, why, bool(draft.shown))
            for item_id, row, fit, why in zip(*columns, self._why(found, places), strict=True)
        ]
        nothing = empty("search_off", *_NONE_HERE[draft.view])
        body = grid(tiles, TILE_WIDTH) if tiles else nothing
        return box("stack", box("spread.folding", box("wrap", *views), self._accepting()), body)

    def _why(self, found: Matches, places: np.ndarray) -> list[list[Block]]:
        if self.draft.view == _MATCHES:
            return [reason_badges(self.run, one) for one in found.reasons(0, places)]
        if self.draft.view == NOTHING:
            return [[text("Like no class, new or known", "note")] for _ in places]
        return [[text(f"Looks like {name}", "note")] for name in found.known_classes(places)]

    def _to_accept(self) -> list[str]:
        examples = self.draft.examples
        given = self.classes[self.items.rows_of(examples)]
        waiting = [
            one for one, name in zip(examples, given, strict=True) if name != self.draft.name
        ]
        return [*waiting, *self.draft.shown]

    def _accepting(self) -> Block:
        if not (ids := self._to_accept()):
            return box("hidden")
        n_changed = int((~self.unlabelled[self.items.rows_of(ids)]).sum())
        words = f"Accept {len(ids)}" + f", relabelling {n_changed}" * bool(n_changed)
        meaning = "The examples and the matches on this page get the class."
        look = {"sign": KINDS["class"].icon, "colour": YES, "is_on": True, "help": meaning}
        return button(words, {"do": "accept", "ids": ids}, "a", **look)

    def decide(self, action: Action) -> None:
        does, draft, item_id = action.get("do"), self.draft, action.get("id", "")
        draft.name = tidy(action.get("fields", {}).get("name", draft.name))
        if does == "state":
            draft.attributes.pop(action["name"], None)
            if action["to"] is not None:
                draft.attributes[action["name"]] = action["to"]
            draft.view = _MATCHES
        elif does == "example":
            item_id = str(action.get("value", item_id)).strip()
            self.items.rows_of([item_id])
            draft.examples, draft.view = list(dict.fromkeys([*draft.examples, item_id])), _MATCHES
        elif does == "drop":
            draft.examples = [one for one in draft.examples if one != item_id]
        elif does == "refuse":
            draft.refused.add(item_id)
        elif does == "view":
            draft.view = action["to"]
        elif does == "scope":
            draft.everything = action["to"]
        elif does == "clear":
            st.session_state[self.key] = _Draft(draft.everything, n_cleared=draft.n_cleared + 1)
        elif does == "accept":
            self._accept(action["ids"])

    def _accept(self, ids: list[str]) -> None:
        draft = self.draft
        self.desk.saved(accept(self.desk.reviewer, self.run, draft.name, ids))
        draft.name = current_classes(self.run)[self.items.rows_of(ids[:1])[0]]
        draft.examples = list(dict.fromkeys([*draft.examples, *ids]))
        words = f"“{draft.name}” has {count(len(ids), 'more item')}, which now serve as examples."
        self.desk.tell(f"{words} Retrain to learn the class.", YES)
