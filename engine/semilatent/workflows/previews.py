"""Files that pages need. Each is made when first asked for, and kept in the cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from filelock import FileLock
from PIL import Image

from semilatent.errors import SemilatentError, UnreadableMediaError
from semilatent.media.images import read_image
from semilatent.media.preview import write_preview
from semilatent.progress import Progress, silent
from semilatent.storage.collection import Collection
from semilatent.storage.files import replacing
from semilatent.storage.parquet import read_table, write_table
from semilatent.storage.run import Run
from semilatent.workflows.annotating import text_index
from semilatent.workflows.item_facts import has_media_words, span_of_item
from semilatent.workflows.jobs import SPARE, Jobs
from semilatent.workflows.ontology import attribute_table
from semilatent.workflows.placing import own_items
from semilatent.workflows.run_context import embedding
from semilatent.workflows.topic_queue import coherences
from semilatent.workflows.word_media import word_sheet

_PICTURE_SIDE = 1280
_WARMED_ITEMS, _WARMED_SURPRISES = 4, 24  # Of each topic; of the run
_WARM, _NAME = "warm", "attribute"


def viewable(collection: Collection, item_id: str) -> Path:
    """A JPEG of an image. Of a video or sound, the file if it plays, else its span as MP4."""
    source = collection.media_path(item_id)
    if source is None:
        raise UnreadableMediaError(f"The file of {item_id!r} is no longer where it was.")
    item = collection.items.iloc[collection.rows_of([item_id])[0]]
    is_image = item["kind"] == "image"
    if item["playable"] and not is_image:
        return source
    stamp, span = source.stat(), span_of_item(collection, item_id)
    name = hashlib.sha256(repr((item["file"], stamp.st_size, stamp.st_mtime_ns, span)).encode())
    copy = collection.cache / "previews" / f"{name.hexdigest()[:32]}.{'jpg' if is_image else 'mp4'}"
    if copy.exists():
        return copy
    if is_image:
        write_picture(source, copy)
        return copy
    with FileLock(copy.with_suffix(".lock")):  # A player asks for several ranges at once.
        if not copy.exists():
            write_preview(source, copy, span=span)
    return copy


def write_picture(source: Path, copy: Path) -> None:
    with replacing(copy) as temporary:
        picture = Image.fromarray(read_image(source, _PICTURE_SIDE))
        picture.save(temporary, quality=92, subsampling=0)


def stored_attribute_table(collection: Collection, target: str = "class") -> pd.DataFrame:
    """The `attribute_table`, which takes seconds, measured once for each state of its inputs."""
    labels = collection.labels()
    classes = pd.factorize(collection.column(target))[0]
    state = hashlib.sha256(repr((collection.manifest.generation, labels.attribute_names)).encode())
    state.update(labels.attributes.tobytes() + classes.tobytes())
    path = collection.cache / "worth" / f"{state.hexdigest()[:32]}.parquet"
    with suppress(SemilatentError):  # Not there, or damaged
        return read_table(path).to_pandas().set_index(_NAME)
    table = attribute_table(collection, target)
    with suppress(OSError):  # A read-only collection is only slower.
        write_table(path, pa.Table.from_pandas(table.reset_index(names=_NAME)))
    return table


def load_tables(run: Run) -> None:
    """Load what the queues, New classes and Find rank by, making what is not stored."""
    for load in (coherences, embedding, own_items, text_index):
        with suppress(SemilatentError):  # The page that needs it says why.
            load(run)


def is_warm(run: Run) -> bool:
    return (run.cache / _WARM).exists()


def queue_previews(jobs: Jobs, run: Run) -> None:
    """Have a run's media made in spare time, unless that has been done."""
    if not is_warm(run):
        within = run.path.relative_to(run.collection.path).as_posix()
        jobs.submit("previews", "Making previews", run.collection.name, SPARE, run=within)


def warm(run: Run, progress: Progress = silent) -> None:
    """Make what pages would wait for: tables, every topic's words, and the foremost previews."""
    collection = run.collection
    tasks: list[Callable[[], object]] = [partial(load_tables, run)]
    if not run.summary.started_from:  # It cannot pause, and the next decision would outdate it.
        tasks.append(partial(stored_attribute_table, collection))
    tasks += [
        partial(word_sheet, run, topic, modality)
        for topic in run.topics
        for modality in topic.modalities
        if has_media_words(collection, modality)
    ]
    first = run.items.nlargest(_WARMED_SURPRISES, "surprise")["id"].tolist()
    first += [item for topic in run.topics for item in run.top_items(topic, _WARMED_ITEMS)]
    items = collection.items.iloc[collection.rows_of(dict.fromkeys(first))]
    timed = items["id"][items["kind"].isin(["video", "sound"])]
    tasks += [partial(viewable, collection, item_id) for item_id in timed]
    for done, task in enumerate(tasks):
        progress("Making previews", done, len(tasks))
        with suppress(SemilatentError):  # The page says so when someone asks for that file.
            task()
    with replacing(run.cache / _WARM) as temporary:
        temporary.touch()
