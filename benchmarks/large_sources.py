"""What importing the largest sources costs: CPU seconds and peak memory of the command.

    python -m benchmarks.large_sources [usaa awa too-many-rows csr-100000 dense-1000000 ...]

All are synthetic. USAA's and AwA's have the published shapes, with a tenth of AwA's images. The
numbered ones have that many items, each with 200 distinct words out of 5,000. The largest needs
7 GB of disk.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import savemat

from semilatent.storage import limits

N_WORDS, DISTINCT = 5000, 200


def _counts(n_items: int, rng: np.random.Generator) -> sparse.csr_array:
    step = N_WORDS // DISTINCT
    words = rng.integers(0, step, (n_items, DISTINCT), np.int32)
    words += np.arange(0, N_WORDS, step, np.int32)
    ends = np.arange(0, words.size + 1, DISTINCT, np.int32)
    values = rng.integers(1, 6, words.size, np.uint8)
    return sparse.csr_array((values, words.ravel(), ends), (n_items, N_WORDS))


def _write_items(n_items: int, folder: Path, rng: np.random.Generator) -> None:
    """With 20 classes and 10 attributes."""
    table = pd.DataFrame(rng.integers(0, 2, (n_items, 10))).add_prefix("a")
    table.assign(**{"class": table.index % 20}).to_csv(folder / "items.csv", index_label="id")


def csr(n_items: int, folder: Path, rng: np.random.Generator) -> list[str]:
    """Of float64, as SciPy and scikit-learn make them."""
    _write_items(n_items, folder, rng)
    sparse.save_npz(folder / "counts.npz", _counts(n_items, rng).astype(float), compressed=False)
    return []


def dense(n_items: int, folder: Path, rng: np.random.Generator) -> list[str]:
    _write_items(n_items, folder, rng)
    np.savez(folder / "counts.npz", words=_counts(n_items, rng).toarray())
    return []


def ldac(n_items: int, folder: Path, rng: np.random.Generator) -> list[str]:
    """A thousand lines, repeated."""
    rows = (map("{}:{}".format, row.indices, row.data) for row in _counts(1000, rng))
    lines = "".join(f"{DISTINCT} {' '.join(pairs)}\n" for pairs in rows)
    with (folder / "train-data.dat").open("w") as file:
        file.writelines([lines] * (n_items // 1000))
    np.savetxt(folder / "train-label.dat", np.arange(n_items) % 20, "%d")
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


SOURCES: dict[str, Callable[[Path, np.random.Generator], list[str]]] = {
    "too-many-rows": too_many_rows,
    "usaa": usaa,
    "awa": awa,
    **{
        f"{write.__name__}-{n_items}": partial(write, n_items)
        for write in (csr, dense, ldac)
        for n_items in (100_000, 1_000_000)
    },
}


def cost_of_import(folder: Path, options: list[str]) -> str:
    command = [sys.executable, "-m", "semilatent", "import", folder, folder / "made", *options]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    cost = f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1e6:.2f} GB"
    return f"{'refused' if status else 'imported'}, {cost}"


def main() -> None:
    for name in sys.argv[1:] or SOURCES:
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as apart:  # A command's peak starts from its parent's.
                writing = apart.submit(SOURCES[name], Path(folder), np.random.default_rng(0))
            print(f"{name}: {cost_of_import(Path(folder), writing.result())}", flush=True)


if __name__ == "__main__":
    main()
