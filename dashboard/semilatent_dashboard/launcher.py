"""Starting the dashboard's server and its workers."""

import http.client
import signal
import socket
import threading
import time
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from semilatent.errors import SemilatentError
from semilatent.storage import access
from semilatent.storage.limits import UPLOAD_MEGABYTES
from semilatent.workflows.jobs import Jobs
from semilatent.workflows.samples import queue_samples
from semilatent.workflows.worker import workers
from semilatent_assets import THEME
from semilatent_dashboard.guard import Guard
from semilatent_dashboard.sharing import Sharing
from semilatent_samples import SAMPLES

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_GRACE = 2.0  # Seconds that answers under way get, once the server is told to stop
_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "logger.enableRich": False,
    "logger.hideWelcomeMessage": True,  # To print it, Streamlit looks up the public address.
    "logger.level": "warning",
    "runner.fastReruns": False,  # It drops a click that arrives while the page is running.
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": UPLOAD_MEGABYTES,
    "server.showEmailPrompt": False,
}


def launch(
    workspace: Path | None = None,
    port: int | None = None,
    host: str = "127.0.0.1",
    open_browser: bool = True,
    on_ready: Callable[[str], None] = print,
    sharing: Sharing = Sharing(),  # noqa: B008 (frozen)
) -> None:
    """Serve a workspace, by default the samples, until the process is told to stop."""
    _check_address(host, port)
    secret, proxy = sharing.secret(host), sharing.origin()
    jobs = _open_workspace(workspace)
    limits = sharing.access(host, jobs.workspace, [] if workspace else [*SAMPLES.values()])
    name = socket.gethostname() if host in _EVERYWHERE else f"[{host}]" if ":" in host else host

    def announce(bound: int) -> None:
        _wait_for_answer(_EVERYWHERE.get(host, host), bound)
        url = (proxy or f"http://{name}:{bound}") + (f"/?token={secret}" if secret else "/")
        on_ready(url)
        if open_browser:
            webbrowser.open(url)

    with access.limited(limits), workers(jobs), suppress(KeyboardInterrupt):
        app = _build(jobs, announce, host=host, secret=secret, proxy=proxy)
        theme = dict(_dotted("theme", tomllib.loads(THEME.read_text(encoding="utf-8"))))
        address = {"server.address": host, **({"server.port": port} if port else {})}
        app.run(config={**_OPTIONS, **theme, **address})


def _open_workspace(asked: Path | None) -> Jobs:
    folder = (asked or user_data_path("semilatent", False) / "samples").expanduser().resolve()
    if (folder / "collection.json").exists():
        raise SemilatentError(f"{folder} is a collection. Give its workspace: {folder.parent}")
    jobs = Jobs(folder)
    try:
        jobs.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SemilatentError(f"{folder} cannot be a workspace: {error.strerror}.") from error
    if asked is None:
        queue_samples(jobs, SAMPLES)
    return jobs


def _build(jobs: Jobs, announce: Callable[[int], None], **guarded: Any) -> Any:
    """Imported here, so that the workers start while the server's libraries load."""
    import streamlit as st
    from starlette.middleware import Middleware

    from semilatent_dashboard.app import main, show_error
    from semilatent_dashboard.routes import media_routes
    from semilatent_dashboard.workspace import Workspace

    workspace = Workspace(jobs)

    def script() -> None:
        main(workspace)

    @asynccontextmanager
    async def lifespan(app: Any) -> AsyncIterator[None]:
        threading.Thread(target=announce, args=[st.get_option("server.port")], daemon=True).start()
        _bound_the_stop()
        yield

    return st.App(
        script,
        lifespan=lifespan,
        routes=media_routes(workspace),
        middleware=[Middleware(Guard, **guarded)],
        on_script_error=show_error,
    )


def _bound_the_stop() -> None:
    """Uvicorn would wait for ever on a browser that has stopped reading. Ctrl+C again ends it."""
    if threading.current_thread() is not threading.main_thread():
        return
    insist = threading.Timer(_GRACE, signal.raise_signal, [signal.SIGINT])
    insist.daemon = True

    def stop(own: Any, *arguments: Any) -> None:
        own(*arguments)
        if insist.ident is None:
            insist.start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(stop, signal.getsignal(number)))


def _check_address(host: str, port: int | None) -> None:
    """Without a port, Streamlit takes the first free one from 8501."""
    if port is not None and not 1 <= port <= 65535:
        raise SemilatentError(f"The port must be from 1 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        where = f"port {port} of {host}" if port else host
        reason = str(error.strerror).partition(" (while")[0]
        raise SemilatentError(f"Cannot listen on {where}: {reason}.") from error


def _wait_for_answer(address: str, port: int) -> None:
    while True:
        with suppress(OSError), closing(http.client.HTTPConnection(address, port)) as connection:
            connection.request("GET", "/_stcore/health")
            if connection.getresponse().status != 503:
                return
        time.sleep(0.05)


def _dotted(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(f"{prefix}.{key}", value)
        else:
            yield f"{prefix}.{key}", value
