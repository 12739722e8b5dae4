"""Whether decisions survive many writers and kills, and how long one takes to save.

    python -m benchmarks.decisions

The collection is synthetic. A decision is acknowledged when its writer has printed its position.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from semilatent.storage.collection import Collection
from semilatent.storage.label_ledger import Ledger
from semilatent.storage.label_log import Batch, Entry, read_log, write_log
from semilatent.workflows.importing import import_source
from semilatent.workflows.reviewing import Reviewer, decisions

N_CLASSES, N_ATTRIBUTES = 10, 50

_WRITER = """
import random, sys
from semilatent.workflows.reviewing import Reviewer
folder, who, count, n_classes = sys.argv[1:]
reviewer, rng = Reviewer(folder, who), random.Random(who)
ids = reviewer.collection.items["id"].tolist()
for _ in range(int(count)):
    item_id, name = rng.choice(ids), f"c{rng.randrange(int(n_classes))}"
    sys.stdout.write(f"{reviewer.set_class(item_id, name)} {who} {item_id} {name}\\n")
    sys.stdout.flush()
"""


def make_collection(folder: Path, n_items: int) -> Collection:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (n_items, N_ATTRIBUTES))).add_prefix("a")
    table = table.assign(id=range(n_items), **{"class": [f"c{n % N_CLASSES}" for n in table.index]})
    table.to_csv(folder / "items.csv", index=False)
    np.savez(folder / "counts.npz", words=rng.poisson(2, (n_items, 8)))
    import_source(folder / "items.csv", folder / "made")
    return Collection(folder / "made")


def _write(collection: Collection, who: str, count: int, kill_after: int | None) -> list[str]:
    """The lines that one writer acknowledged. It is killed amid whatever it is doing by then."""
    command = [sys.executable, "-c", _WRITER, collection.path, who, str(count), str(N_CLASSES)]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            lines.append(line.strip())
            if len(lines) == kill_after:
                time.sleep(kill_after % 5 / 1000)
                process.kill()
    if process.returncode and kill_after is None:
        raise RuntimeError(f"{who} failed.")
    return lines


def write_at_once(
    collection: Collection, n_writers: int, count: int, n_killed: int, seed: int = 0
) -> dict[str, int]:
    kills = np.random.default_rng(seed).integers(count // 4, count // 2, n_killed).tolist()
    kills += [None] * (n_writers - n_killed)
    with ThreadPoolExecutor(n_writers) as pool:
        each = pool.map(
            lambda n: _write(collection, f"writer{n}", count, kills[n]), range(n_writers)
        )
        acknowledged = [line for lines in each for line in lines]
    rows = decisions(collection)[["position", "who", "id", "value"]].to_numpy()
    stored = {" ".join(map(str, row)) for row in rows}
    return {
        "acknowledged": len(acknowledged),
        "lost": sum(line not in stored for line in acknowledged),
        "stored but not acknowledged": len(stored - set(acknowledged)),
    }


def _fill(collection: Collection, count: int) -> None:
    """Many decisions in one transaction, to save time."""
    rng, terms = np.random.default_rng(1), collection.label_state().attribute_terms
    with write_log(collection.path) as log:
        for row, term, value in rng.integers(0, [len(collection.items), len(terms), 2], (count, 3)):
            entry = Entry("set", "attribute", [row], [terms[term].number], int(value))
            log.append(Batch("review", "filler"), [], [entry])


def _milliseconds(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return 1000 * (time.perf_counter() - start)


def time_clicks(collection: Collection, rounds: int = 100) -> dict[str, float]:
    """Medians in milliseconds, and once, the replay that a new process makes."""
    reviewer, ids = Reviewer(collection, "timer"), collection.items["id"]
    times = [
        (
            _milliseconds(lambda n=n: reviewer.set_attribute(ids[n], "a0", True)),
            _milliseconds(collection.labels),
            _milliseconds(lambda: decisions(collection)),
        )
        for n in range(rounds)
    ]
    medians = map(statistics.median, zip(*times, strict=True))
    with read_log(collection.path) as log:
        replay = _milliseconds(lambda: Ledger(len(ids)).catch_up(log))
    return dict(
        zip(["save", "labels", "decisions", "first replay"], [*medians, replay], strict=True)
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        collection = make_collection(Path(folder), 10_000)
        counts = write_at_once(collection, n_writers=8, count=1000, n_killed=3)
        print("8 writers of 1,000 decisions, 3 of them killed:", counts)
        for extra in (0, 100_000):
            _fill(collection, extra)
            times = ", ".join(f"{name} {ms:.1f}" for name, ms in time_clicks(collection).items())
            print(f"With {collection.labels().position - 1:,} decisions, in ms: {times}")
    sys.exit(bool(counts["lost"]))


if __name__ == "__main__":
    main()
