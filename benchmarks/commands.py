"""A whole command's time and memory, and what a retraining gains over a cold start."""

import os
import subprocess
import sys

from benchmarks.common import PICTURES, SEEDS, show, timed
from benchmarks.copies import scratch
from semilatent import Settings, retrain, train


def command(seconds: list[float], *arguments: object) -> tuple[str, float]:
    """Its output, and its peak memory in GB."""
    line = [sys.executable, "-m", "semilatent", *map(str, arguments)]
    with timed(seconds), subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return output, usage.ru_maxrss / 1e6


def main() -> None:
    cold, warm, change = [], [], []
    with scratch("labelme8") as copy:
        for seed in SEEDS:
            with timed(cold):
                first = train(copy, Settings(modalities=PICTURES, seed=seed))
            with timed(warm):
                change.append(retrain(first).metrics["accuracy"] - first.metrics["accuracy"])
    show("seconds: train() on SIFT and colour", cold, 2)
    show("seconds: retrain()", warm, 2)
    show("accuracy of retrain() less that of a cold start", change)


if __name__ == "__main__":
    main()
