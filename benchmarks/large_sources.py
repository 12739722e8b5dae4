"""What importing the largest sources costs: CPU seconds and peak memory of the command.

    python -m benchmarks.large_sources

Peak memory is an upper bound: it is never below that of this script.
All are synthetic. USAA's and AwA's have the published shapes, with a tenth of AwA's images.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

from semilatent.storage import limits


def million(folder: Path, rng: np.random.Generator) -> list[str]:
    """A million items of 100 words, with 20 classes and 10 attributes."""
    table = pd.DataFrame(rng.integers(0, 2, (1_000_000, 10))).add_prefix("a")
    table.assign(**{"class": table.index % 20}).to_csv(folder / "items.csv", index_label="id")
    np.savez(folder / "counts.npz", words=rng.integers(0, 10, (len(table), 100), np.uint8) // 7)
    return []


def too_many_rows(folder: Path, rng: np.random.Generator) -> list[str]:
    rows = (f"{number},a caption\n" for number in range(2 * limits.ITEMS))
    (folder / "items.csv").write_text("id,text\n" + "".join(rows))
    return []


def usaa(folder: Path, rng: np.random.Generator) -> list[str]:
    variables = {}
    for side in ("train", "test"):
        variables[f"X{side}"] = rng.integers(0, 4, (733, 14_000)) / 4
        variables[f"{side}_attr"] = rng.integers(0, 2, (733, 69))
        variables[f"{side}_video_label"] = rng.integers(1, 9, 733)
    savemat(folder / "input.mat", variables)
    return ["--blocks", "sift=5000,stip=5000,mfcc=4000"]


def awa(folder: Path, rng: np.random.Generator) -> list[str]:
    (folder / "classes.txt").write_text("\n".join(f"c{number}" for number in range(50)))
    histogram = " ".join(map(str, rng.poisson(1, 2000)))
    for name in ("cq", "lss", "phog", "rgsift", "sift", "surf"):
        for number in range(3050):
            file = folder / f"Features/{name}-hist/c{number % 50}/{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(histogram)
    return []


def main() -> None:
    for write in (too_many_rows, usaa, awa, million):
        with tempfile.TemporaryDirectory() as name:
            options = write(Path(name), np.random.default_rng(0))
            command = [sys.executable, "-m", "semilatent", "import", name, f"{name}/made", *options]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
        cost = f"{used.ru_utime + used.ru_stime:.1f} CPU s, at most {used.ru_maxrss >> 10:,} MB"
        print(f"{write.__name__}: {'refused' if status else 'imported'}, {cost}", flush=True)


if __name__ == "__main__":
    main()
