"""Whole commands from start to exit, and the same jobs through the API in a warm process."""

import json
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


def repeated(what: str, *arguments: object) -> str:
    seconds: list[float] = []
    outputs = [command(seconds, *arguments)[0] for _ in SEEDS]
    show(f"seconds: {what}", seconds, 2)
    return outputs[0]


def training() -> None:
    with scratch("labelme8") as copy:
        run = json.loads(repeated("train labelme8", "train", copy.path, "--json"))["run"]
        repeated("train labelme8 with DAC_mmst", "train", copy.path, "--model", "dac-mmst")
        repeated("topics", "topics", run, "--json")
        repeated("surprises", "surprises", run, "--json")
        repeated("predict one image", "predict", run, copy.media_path(copy.items["id"][0]))
        repeated("export", "export", copy.path, copy.path.parent / "labels.csv")
        cold, warm, change = [], [], []
        for seed in SEEDS:
            with timed(cold):
                first = train(copy, Settings(modalities=PICTURES, seed=seed))
            with timed(warm):
                change.append(retrain(first).metrics["accuracy"] - first.metrics["accuracy"])
        show("seconds: train() on SIFT and colour", cold, 2)
        show("seconds: retrain()", warm, 2)
        show("accuracy of retrain() less that of a cold start", change)


def main() -> None:
    repeated("--help", "--help")
    training()


if __name__ == "__main__":
    main()
