"""The jobs that benchmarks.faults disturbs, and what must be true of a collection afterwards."""

import os
import shutil
import wave
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from semilatent import Collection, Reviewer, Run, Settings, export, import_source, train
from semilatent.errors import SemilatentError
from semilatent.storage import checkpoints
from semilatent.storage.checkpoints import StoredCheckpoints
from semilatent.storage.run import runs_in
from semilatent.workflows import encoding_media
from semilatent.workflows.importing import media as importing_media
from semilatent.workflows.reviewing import decisions

Say = Callable[[str], object]

SHARD_ITEMS = 2  # So that a dozen files make several shards
SETTINGS = Settings(attributes="all", n_topics=5, folds="fold")


class Unsound(Exception):
    """What a fault must never bring about."""


def require(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise Unsound(otherwise)


def write_sounds(folder: Path, numbers: range) -> Path:
    """Noisy tones, with classes, an attribute, text and folds."""
    folder.mkdir()
    for number in numbers:
        noise = np.random.default_rng(number).normal(0, 2000, 2400)
        tone = 6000 * np.sin(np.arange(2400) * (0.1 + 0.3 * (number % 2)))
        with wave.open(str(folder / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes((noise + tone).astype("<i2").tobytes())
    texts = "owl hoot", "rain drop"
    rows = (f"{n}.wav,{'ab'[n % 2]},{n % 3 % 2},{texts[n % 2]},{n // 6}" for n in numbers)
    (folder / "items.csv").write_text("\n".join(["file,class,loud,text,fold", *rows]))
    return folder


def content(folder: Path) -> dict[str, Any] | None:
    """Items, labels and words. None for a first import that has not finished."""
    try:
        collection = Collection(folder)
    except SemilatentError as error:
        if "has not finished" in str(error) or "is not a collection" in str(error):
            return None
        raise
    labels = collection.labels()
    return {
        "items": collection.items.to_csv(),
        "labels": (labels.classes.tolist(), labels.attributes.tobytes()),
        "posters": [collection.poster(item) for item in collection.items["id"]],
        **{name: collection.counts(name).toarray().tolist() for name in collection.modalities},
    }


class Case:
    """A job on a copy of `base`. It says "start", what it has done, and "end"."""

    kill_from = "start"

    def __init__(self, name: str, base: Path | None, scratch: Path) -> None:
        self.name, self.base = name, base
        self.prepare(scratch)
        self.before = content(scratch)
        self.work(scratch, str)
        self.after = self.outcome(scratch)

    def prepare(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if self.base:
            shutil.copytree(self.base, folder)

    def work(self, folder: Path, say: Say) -> None:
        say("start")
        self.job(folder, say)
        say("end")

    def job(self, folder: Path, say: Say) -> None:
        raise NotImplementedError

    def outcome(self, folder: Path) -> Any:
        return content(folder)

    def check(self, folder: Path, said: list[str]) -> None:
        """What must be true at once."""
        raise NotImplementedError

    def resume(self, folder: Path, said: list[str]) -> dict[str, int]:
        self.work(folder, str)
        require(self.outcome(folder) == self.after, "it did not end as an undisturbed job does")
        return {}


class Import(Case):
    def __init__(self, name: str, base: Path | None, scratch: Path, source: Path) -> None:
        self.source = source
        super().__init__(name, base, scratch)

    def job(self, folder: Path, say: Say) -> None:
        def decode(path: Path, *rest: Any, real: Any = encoding_media.decode) -> Any:
            say(path.name)
            return real(path, *rest)

        with (
            patch.object(encoding_media, "decode", decode),
            patch.object(importing_media, "_SHARD_ITEMS", SHARD_ITEMS),
        ):
            import_source(self.source, folder)

    def check(self, folder: Path, said: list[str]) -> None:
        require(content(folder) in (self.before, self.after), "part of the import is to be seen")

    def resume(self, folder: Path, said: list[str]) -> dict[str, int]:
        """Only the files of the shard that was being filled may be decoded again."""
        shards = {path: path.stat().st_mtime_ns for path in folder.glob("words/*/[!.]*.npz")}
        decoded: list[str] = []
        self.job(folder, decoded.append)
        again = len(set(decoded) & set(said))
        require(content(folder) == self.after, "it did not end as an undisturbed import does")
        require(again <= SHARD_ITEMS, f"{again} files were decoded again")
        require(all(p.stat().st_mtime_ns == t for p, t in shards.items()), "a shard was rewritten")
        require(not list(folder.rglob(".*.*")), "a half-written file is left")
        return {"decoded before": sum(".wav" in line for line in said), "decoded again": again}


class Training(Case):
    """Every step is kept here, however quick it is."""

    def job(self, folder: Path, say: Say) -> None:
        def keep(kept: Any, name: str, compute: Any, real: Any = StoredCheckpoints.keep) -> Any:
            say(f"began {name}")
            record = real(kept, name, compute)
            say(f"finished {name}")
            return record

        def write(path: Path, record: Any, real: Any = checkpoints.write_record) -> None:
            try:
                real(path, record)
            except OSError:
                say(f"unwritten {path.stem}")
                raise

        with (
            patch.object(StoredCheckpoints, "keep", keep),
            patch.multiple(checkpoints, KEPT_FROM=0, write_record=write),
        ):
            say(train(folder, SETTINGS, lambda stage, *_: stage == "Saving" and say(stage)).name)

    def outcome(self, folder: Path) -> Any:
        return _run_content(runs_in(Collection(folder))[0])

    def check(self, folder: Path, said: list[str]) -> None:
        runs = runs_in(Collection(folder))
        named = {"run-001", *(line for line in said if line.startswith("run-"))}
        require(content(folder) == self.before, "the collection has changed")
        require(named <= {run.name for run in runs}, "a finished run is lost")
        require(all(_run_content(run) == self.after for run in runs), "a run is not whole")

    def resume(self, folder: Path, said: list[str]) -> dict[str, int]:
        """No finished step is done again, unless the run was saved and this is a new training."""
        is_saved, later = len(runs_in(Collection(folder))) > 1, list[str]()
        self.job(folder, later.append)
        finished = set() if is_saved else _steps("finished", said) - _steps("unwritten", said)
        again = finished & _steps("began", later)
        require(not again, f"the finished steps {sorted(again)} were done again")
        require(self.outcome(folder) == self.after, "it did not end as an undisturbed job does")
        require(not list(folder.glob("cache/training/*")), "its steps outlast the training")
        return {"steps spared": len(finished), "drafts left": len(list(folder.glob("runs/.*/")))}


def _steps(state: str, said: list[str]) -> set[str]:
    return {line.split()[1] for line in said if line.startswith(f"{state} ")}


class SavingRun(Training):
    kill_from = "Saving"


def _run_content(path: Path) -> Any:
    run = Run(path)
    words = [run.top_words(one, "mfcc") for one in run.topics]
    return run.metrics, run.items.round(4).to_csv(), words


class SavingDecisions(Case):
    """Decisions, and after every fourth an export over the one before."""

    def job(self, folder: Path, say: Say) -> None:
        reviewer = Reviewer(folder, "Reviewer")
        for number in range(12):
            say(str(int(reviewer.set_class(f"{number}.wav", "ba"[number % 2]))))
            if number % 4 == 3:
                export(folder, folder / "labels.csv")

    def check(self, folder: Path, said: list[str]) -> None:
        collection, acknowledged = Collection(folder), list(map(int, filter(str.isdecimal, said)))
        classes = collection.labels().classes[: len(acknowledged)].tolist()
        require(set(acknowledged) <= set(decisions(collection)["position"]), "a decision is lost")
        require(classes == list("ba" * 6)[: len(acknowledged)], "a decision does not show")
        if len(acknowledged) > 4 or (folder / "labels.csv").exists():
            require(len(pd.read_csv(folder / "labels.csv")) == 12, "the export is not whole")

    def resume(self, folder: Path, said: list[str]) -> dict[str, int]:
        return super().resume(folder, said) | {"acknowledged": sum(map(str.isdecimal, said))}


def cases(root: Path) -> list[Case]:
    """Everything runs on one thread: a fork inherits no others."""
    os.environ["SEMILATENT_WORKERS"] = "1"
    threadpool_limits(1)
    first, more = (
        write_sounds(root / "first", range(12)),
        write_sounds(root / "more", range(12, 24)),
    )
    base, scratch = root / "base", root / "made"
    import_source(first, base)
    Reviewer(base, "Reviewer").set_attribute("0.wav", "loud", True)
    train(base, SETTINGS)
    return [
        Import("first import", None, scratch, first),
        Import("later import", base, scratch, more),
        Training("training", base, scratch),
        SavingRun("saving a run", base, scratch),
        SavingDecisions("saving decisions and exports", base, scratch),
    ]


def import_twice_at_once(root: Path) -> tuple[list[Callable[[Say], object]], Callable[[], bool]]:
    """Two jobs for one new collection, and the test of whether both have taken effect."""
    shutil.rmtree(folder := root / "made", ignore_errors=True)

    def work(name: str, say: Say) -> None:
        import_source(root / name, folder)

    def is_sound() -> bool:
        collection = Collection(folder)
        found = dict(zip(collection.items["id"], collection.labels().classes, strict=True))
        has_words = collection.counts("mfcc").sum(axis=1).all()
        return has_words and found == {f"{number}.wav": "ab"[number % 2] for number in range(24)}

    return [partial(work, "first"), partial(work, "more")], is_sound
