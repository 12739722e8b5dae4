"""What the pages for deciding share: saving, undoing, notices, and the button that retrains."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from semilatent.errors import SemilatentError
from semilatent.storage.run import Run
from semilatent.workflows.reviewed import n_waiting
from semilatent.workflows.reviewing import Saved, history
from semilatent_dashboard.components import frame
from semilatent_dashboard.components.blocks import Action, Block, box, draw, text
from semilatent_dashboard.components.controls import MAYBE, NO, button, kept
from semilatent_dashboard.components.history import conflict_words, decided, history_table, undoing
from semilatent_dashboard.components.jobs import submit_job
from semilatent_dashboard.components.wording import count
from semilatent_dashboard.context import Context

_FEW, _LISTED = 3, 200  # Positions in the log


def header(context: Context, title: str, purpose: str) -> None:
    """A page's header, with the button that retrains."""
    with st.container(horizontal=True, wrap=False):
        frame.header(title, purpose)
        if context.run is not None:
            _retrain_button(context, context.run)


def _retrain_button(context: Context, run: Run) -> None:
    jobs, name, waiting = context.workspace.jobs, run.collection.name, n_waiting(run)
    is_busy = any((job.kind, job.collection) == ("retrain", name) for job in jobs.active())
    label = f"Retrain with {count(waiting, 'decision')}" if waiting else "Retrain"
    if st.button(
        "Retraining…" if is_busy else label,
        key="retrain",
        icon=":material/model_training:",
        type="primary" if waiting else "secondary",
        disabled=is_busy,
    ):
        submit_job(jobs, "retrain", f"Retraining {name}", name, run=run.name)
        context.go("retrain")


@dataclass
class _State:
    turn: int = 0
    notices: list[Block] = field(default_factory=list)


class Desk:
    """One reviewer's blocks on one page. Without a name, the page stops here to ask for it."""

    def __init__(self, context: Context, key: str) -> None:
        self.reviewer, self.key = context.reviewer, key
        self._state = st.session_state.setdefault(f"desk-{key}", _State())
        self._topics = {
            f"{name} {topic.id}": topic.name + f" of {name}" * (run is not context.run)
            for name, run in context.runs.items()
            for topic in run.topics
        }

    def tell(self, words: str, colour: str = MAYBE) -> None:
        """Say something above the blocks, once."""
        self._state.notices.append(box("notice", words, colour=colour))

    def saved(self, decision: Saved) -> None:
        for conflict in decision.conflicts:
            self.tell(conflict_words(conflict))

    def status(self, *progress: Block) -> Block:
        """Progress, and this reviewer's last decision with the button that undoes it."""
        tries = (self._lines(self.reviewer.who, limit) for limit in (_FEW, _LISTED))
        last = next((line for lines in tries for line in lines if not line["undone_by"]), None)
        return kept(
            "status",
            *progress,
            text(f"Saved: {last['words']}" if last else " ", "label"),
            button("Undo", undoing(last), "u", sign="undo") if last else None,
        )

    def _lines(self, who: str | None, limit: int) -> list[dict[str, Any]]:
        return decided(history(self.reviewer.collection, who, limit), self._topics)

    def history(self) -> None:
        """Everyone's latest decisions."""
        self.draw(None, history_table(self._lines(None, _LISTED), self.reviewer.who))

    def draw(self, decide: Callable[[Action], None] | None, *blocks: Block | None) -> Action:
        """`decide` is given each action, an undo once it is done. Its errors become notices."""
        state = self._state

        def act(action: Action) -> None:
            state.turn += 1
            try:
                if action.get("do") == "undo":
                    self.reviewer.undo(action["position"])
                if decide:
                    decide(action)
            except SemilatentError as error:
                self.tell(str(error), NO)

        notices = box("stack" if state.notices else "hidden", *state.notices)
        turn = {"type": "turn", "number": state.turn}
        clicked = draw(self.key, turn, notices, *blocks, on_action=act)
        state.notices = []
        return clicked
