"""Where a collection came from, and what an import warns of."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from semilatent.storage import access
from semilatent.storage.collection import Collection


def last_source(collection: Collection) -> Path | None:
    """The table or folder of the latest import. None if it is out of reach, or came in a zip."""
    with collection.ledger() as ledger:
        sources = [batch.source for batch, _ in ledger.batches if batch.kind == "import"]
    if not sources:
        return None
    path = Path(url2pathname(urlsplit(sources[-1]).path))
    is_unpacked = path.is_relative_to(collection.path / "media")
    return path if access.may_read(path) and path.exists() and not is_unpacked else None


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """A list that gains each warning which this thread logs meanwhile."""
    found: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and record.getMessage() not in found:
                found.append(record.getMessage())

    logger, collector = logging.getLogger("semilatent"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield found
    finally:
        logger.removeHandler(collector)
