"""Starting background jobs, and watching them from any page."""

import itertools
import time
from typing import Any

import streamlit as st

from semilatent.workflows.jobs import Job, Jobs
from semilatent_dashboard.components.blocks import Block, bar, box, draw, text
from semilatent_dashboard.components.read_only import is_read_only
from semilatent_dashboard.components.wording import code, duration
from semilatent_dashboard.context import select

_POLL, _SLOW_POLL, _GLANCE = 0.6, 1.0, 0.04  # Seconds
_MOST_FAILURES = 3


def submit_job(jobs: Jobs, kind: str, title: str, collection: str, **arguments: Any) -> None:
    """Queue a job, whose result opens in this session when it is done."""
    job = jobs.submit(kind, title, collection, **arguments)
    st.session_state.setdefault("my-jobs", set()).add(job.id)


def start_job(jobs: Jobs, kind: str, title: str, collection: str, **arguments: Any) -> None:
    submit_job(jobs, kind, title, collection, **arguments)
    st.rerun()


def job_progress(job: Job) -> Block:
    stage = job.stage if job.state == "running" else "Waiting for its turn"
    left = "" if job.seconds_left is None else f" · about {duration(job.seconds_left)} left"
    progress = bar(job.fraction, f"{job.fraction:.0%}")
    return box("tight.job", text(job.title, "name"), progress, text(stage + left, "note"))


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
    kinds = {job.id: job.kind for job in jobs.active()}
    active, is_awaited, runs = list(kinds), "retrain" in kinds.values(), itertools.count()

    @st.fragment(run_every=(_SLOW_POLL if is_awaited else _POLL) if active else None)
    def panel() -> None:
        if is_awaited and next(runs):
            _await_change(jobs, active)
        found = jobs.all()
        if [job.id for job in found if job.is_active] != active:
            st.rerun()
        failed = [job for job in found if job.state == "failed" and not is_read_only()]
        failed = failed[-_MOST_FAILURES:]
        for job in [job for job in found if job.is_active] + failed:
            with st.container(border=True, gap="xsmall"):
                _job(jobs, job)

    panel()


def _await_change(jobs: Jobs, active: list[str]) -> None:
    """Look often between two polls. Polling faster would take the processor from the job."""
    until = time.monotonic() + 0.9 * _SLOW_POLL
    while time.monotonic() < until and [job.id for job in jobs.active()] == active:
        time.sleep(_GLANCE)


def _job(jobs: Jobs, job: Job) -> None:
    if job.is_active:
        draw(job.id, job_progress(job))
        stopping = jobs.is_cancelled(job)
        label, act = "Stopping…" if stopping else "Cancel", jobs.cancel
    else:
        draw(job.id, box("tight", text(f"{job.title} failed"), text(job.reason, "problem")))
        stopping, label, act = False, "Dismiss", jobs.dismiss
    if is_read_only():
        return
    st.button(
        label, key=f"job-{job.id}", on_click=act, args=[job], disabled=stopping, width="stretch"
    )


def watch(jobs: Jobs, job: Job) -> None:
    """One job's progress, within a page."""

    @st.fragment(run_every=_SLOW_POLL if job.kind == "retrain" else _POLL)
    def live() -> None:
        current = next((found for found in jobs.all() if found.id == job.id), job)
        draw(f"watch-{job.id}", box("card", job_progress(current)))

    live()
