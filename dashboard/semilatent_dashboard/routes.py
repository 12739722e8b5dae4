"""Media and progress for the pages. A request names an item, topic or job, never a path."""

import mimetypes
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import anyio
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from semilatent.analysis.topics import Topic
from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.collection import Collection
from semilatent.storage.run import Run
from semilatent.workflows.jobs import Job
from semilatent.workflows.previews import viewable
from semilatent.workflows.trying import tried_file
from semilatent.workflows.word_media import word_sheet, word_sound
from semilatent_dashboard.components.wording import duration
from semilatent_dashboard.workspace import Workspace, version

_PREFIX = "/files"
_KEEP = "private, max-age=86400"  # Addresses carry a version, so browsers need not ask again.


def item_url(route: str, collection: Collection, item_id: str) -> str:
    """The address of an item's "poster", or of the "item" itself."""
    query = {"collection": collection.name, "item": item_id, "v": version(collection.path)}
    return f"{_PREFIX}/{route}?{urlencode(query)}"


def words_url(run: Run, topic: Topic, modality: str) -> str:
    """The address of a sheet of words. With `&sound=ROW`, that of one word's sound."""
    query = {"collection": run.collection.name, "run": run.name, "topic": topic.id}
    return f"{_PREFIX}/words?{urlencode(query | {'modality': modality, 'v': run.cache.name})}"


def tried_url(collection: Collection, name: str) -> str:
    """The address of a copy of an upload, by the name that `try_file` gave it."""
    return f"{_PREFIX}/tried?{urlencode({'collection': collection.name, 'name': name})}"


def job_url(job: Job) -> str:
    """The address of a job's progress, which is null once the job has ended."""
    return f"{_PREFIX}/job?{urlencode({'id': job.id})}"


def job_progress(job: Job) -> dict[str, str | float]:
    stage = job.stage if job.state == "running" else "Waiting for its turn"
    left = "" if job.seconds_left is None else f" · about {duration(job.seconds_left)} left"
    return {"title": job.title, "fraction": job.fraction, "words": stage + left}


def _job(workspace: Workspace, query: QueryParams) -> Response:
    job = next((job for job in workspace.jobs.active() if job.id == query["id"]), None)
    return JSONResponse(job and job_progress(job), headers={"Cache-Control": "no-store"})


def _file(collection: Collection, path: Path, kind: str | None = None) -> Response:
    if not access.may_read(path, collection.path):
        raise SemilatentError("There is no such file.")
    return FileResponse(path, media_type=kind)


def _tried(workspace: Workspace, query: QueryParams) -> Response:
    collection = workspace.collection(query["collection"])
    return _file(collection, tried_file(collection, query["name"]))


def _poster(workspace: Workspace, query: QueryParams) -> Response:
    poster = workspace.collection(query["collection"]).poster(query["item"])
    if not poster:
        raise SemilatentError("The item has no picture.")
    return Response(poster, media_type="image/jpeg")


def _item(workspace: Workspace, query: QueryParams) -> Response:
    collection = workspace.collection(query["collection"])
    path = viewable(collection, query["item"])
    kind = mimetypes.guess_type(path)[0] or ""
    is_media = kind == "image/jpeg" or kind.startswith("audio/")  # Whatever the file is called.
    return _file(collection, path, kind if is_media else "video/mp4")


def _words(workspace: Workspace, query: QueryParams) -> Response:
    run = workspace.run(workspace.collection(query["collection"]), query["run"])
    words = run, run.topic(query["topic"]), query["modality"]
    if "sound" in query:
        return _file(run.collection, word_sound(*words, int(query["sound"])), "audio/wav")
    return _file(run.collection, word_sheet(*words), "image/webp")


def media_routes(workspace: Workspace) -> list[Route]:
    def route(
        name: str, answer: Callable[[Workspace, QueryParams], Response], at_once: int
    ) -> Route:
        limiter = anyio.CapacityLimiter(at_once)  # Decoding must leave time for the pages.

        async def endpoint(request: Request) -> Response:
            try:
                response = await anyio.to_thread.run_sync(
                    answer, workspace, request.query_params, limiter=limiter
                )
            except SemilatentError as error:
                return PlainTextResponse(str(error), 404)
            except (KeyError, ValueError, OSError):
                return PlainTextResponse("There is no such file.", 404)
            response.headers.setdefault("Cache-Control", _KEEP)
            return response

        return Route(f"{_PREFIX}/{name}", endpoint)

    return [
        route("poster", _poster, 1),
        route("item", _item, 4),
        route("words", _words, 1),
        route("tried", _tried, 4),
        route("job", _job, 1),
    ]
