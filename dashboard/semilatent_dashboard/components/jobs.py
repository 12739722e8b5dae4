"""Starting background jobs, and watching them from any page."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from semilatent.workflows.jobs import Job, Jobs
from semilatent_dashboard.components.blocks import WEB, box, draw, text
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.wording import code
from semilatent_dashboard.context import select
from semilatent_dashboard.routes import job_progress, job_url

_POLL_AWAITED, _POLL_OWN, _POLL_OTHERS = 0.08, 0.4, 2.0  # Seconds
_HTML = """<div class="job"><div class="name"></div>
<div class="track" role="progressbar" aria-label="Progress"><i></i></div>
<span class="percent"></span><div class="note"></div></div>"""
_MOST_FAILURES = 3


def submit_job(jobs: Jobs, kind: str, title: str, collection: str, **arguments: Any) -> None:
    """Queue a job, whose result opens in this session when it is done."""
    job = jobs.submit(kind, title, collection, **arguments)
    st.session_state.setdefault("my-jobs", set()).add(job.id)


def start_job(jobs: Jobs, kind: str, title: str, collection: str, **arguments: Any) -> None:
    submit_job(jobs, kind, title, collection, **arguments)
    st.rerun()


def open_results(jobs: Jobs) -> None:
    """Announce and open what this session's jobs made. Call it before the selection is drawn."""
    mine = st.session_state.setdefault("my-jobs", set())
    for job in jobs.all():
        if job.is_active and job.kind == "sample":
            mine.add(job.id)
        elif job.id in mine and not job.is_active:
            mine.remove(job.id)
            if job.state == "cancelled":
                st.toast(f"Cancelled: {code(job.title)}", icon=":material/block:")
            elif job.state == "done":
                st.toast(job.result["message"], icon=":material/check_circle:")
                _open(job)


def _open(job: Job) -> None:
    """Nobody asked for a sample, so it does not take them away from another collection."""
    if job.kind != "sample" or st.session_state.get("collection") == job.collection:
        select(collection=job.collection, run=job.result.get("run"))
        st.query_params.pop("topic", None)
        st.session_state["finished-job"] = job.kind


def job_panel(jobs: Jobs) -> None:
    """Each active job's progress, and recent failures. The page runs again when a job ends."""
    found = jobs.all()
    for job in (job for job in found if job.is_active):
        with st.container(border=True, gap="xsmall"):
            _progress(job, "panel")
            is_stopping = jobs.is_cancelled(job)
            if not is_read_only():
                _button("Stopping…" if is_stopping else "Cancel", jobs.cancel, job, is_stopping)
    failed = [job for job in found if job.state == "failed" and not is_read_only()]
    for job in failed[-_MOST_FAILURES:]:
        with st.container(border=True, gap="xsmall"):
            draw(job.id, box("tight", text(f"{job.title} failed"), text(job.reason, "problem")))
            _button("Dismiss", jobs.dismiss, job)


def _button(label: str, act: Callable[[Job], None], job: Job, is_off: bool = False) -> None:
    st.button(
        label, key=f"job-{job.id}", on_click=act, args=[job], disabled=is_off, width="stretch"
    )


def watch(jobs: Jobs, job: Job) -> None:
    """One job's progress, within a page."""
    with st.container(border=True):
        _progress(job, "watch")


@cache
def _component() -> Any:
    css, js = ((WEB / f"job.{suffix}").read_text(encoding="utf-8") for suffix in ("css", "js"))
    return st.components.v2.component("job", html=_HTML, css=css, js=js)


def _progress(job: Job, place: str) -> None:
    """The browser asks a route. A fragment that polls would cost it a whole render each time."""
    seconds, is_own = _POLL_OTHERS, job.id in st.session_state.get("my-jobs", ())
    if is_own:
        seconds = _POLL_AWAITED if (job.kind, place) == ("retrain", "panel") else _POLL_OWN
    data: dict[str, Any] = {"url": job_url(job), "progress": job_progress(job), "seconds": seconds}
    data["isAwaited"] = is_own or place == "watch"
    _component()(key=f"{place}-{job.id}", data=data, on_ended_change=lambda: None)
