"""How long import takes: `python -m benchmarks.importing [tvhi] [hd] [dino] [demo]`.

Commands are timed whole, in a new process, with numba's cache warm except in `demo`.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from benchmarks.common import DATA, WORKSPACE, show, timed
from semilatent import Collection
from semilatent.features.dino import BATCH, prepared
from semilatent.features.modalities import CLASSIC_MODALITIES
from semilatent.media.images import read_image
from semilatent.parallel import run_all
from tests.dashboard.driving import chromium, open_tab, serving

REPEATS = int(os.environ.get("SEMILATENT_REPEATS", "3"))
HD_SECONDS, HD_ENCODED, HD_COPIES = 10, 4, 6
_WHOLE = ".topic img[src*='run=run-002']"


def import_seconds(source: Path) -> tuple[float, float]:
    """The wall time of `semilatent import`, and the length of its media."""
    seconds: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "semilatent", "import", source, Path(folder, "made")]
        with timed(seconds):
            chosen = ["--modalities", ",".join(CLASSIC_MODALITIES)]
            subprocess.run([*command, *chosen], check=True, capture_output=True)
        return seconds[0], Collection(Path(folder, "made")).items["duration"].sum()


def tvhi() -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, lengths = np.transpose([import_seconds(DATA / "tvhi") for _ in range(REPEATS)])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    show("tvhi: seconds", seconds, 1)
    show("tvhi: times real time", lengths / seconds, 0)
    show("tvhi: CPU seconds", [(sum(after[:2]) - sum(before[:2])) / REPEATS], 1)
    show("tvhi: peak memory, MB", [after.ru_maxrss / 1024], 0)


def _enlarged(paths: list[Path]) -> Iterator[av.VideoFrame]:
    """Real footage at 1080p, with grain in place of the detail that it lacks."""
    grain = np.random.default_rng(0).integers(0, 7, (1080 + 64, 1920), np.uint8)
    for path in itertools.cycle(paths):
        with av.open(path) as source:
            for number, frame in enumerate(source.decode(video=0)):
                planes = frame.reformat(1920, 1080, "yuv420p").to_ndarray()
                planes[:1080] = cv2.add(planes[:1080], grain[number * 23 % 64 :][:1080])
                yield av.VideoFrame.from_ndarray(planes, "yuv420p")


def _write_hd(path: Path, footage: list[Path]) -> None:
    """As cameras and video sites make it: High profile, B-frames, 8 Mbit/s, stereo AAC."""
    with av.open(path, "w") as output:
        options = {"preset": "veryfast", "g": "60", "b": "8M"}
        video = output.add_stream("libx264", 30, options, width=1920, height=1080)
        audio = output.add_stream("aac", 48000)
        for frame in itertools.islice(_enlarged(footage), 30 * HD_SECONDS):
            output.mux(video.encode(frame))
        noise = np.random.default_rng(0).normal(0, 0.1, (2, 48000 * HD_SECONDS)).astype("f4")
        sound = av.AudioFrame.from_ndarray(noise, "fltp", "stereo")
        sound.sample_rate, sound.pts = 48000, 0
        output.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])


def hd_clips() -> Path:
    """Copies differ in a trailing empty box, so that import does not take them for duplicates."""
    folder, footage = WORKSPACE / "hd-clips", sorted((DATA / "tvhi_originals").glob("*/*.avi"))
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(HD_ENCODED):
        if not (folder / f"{number}-{HD_COPIES - 1}.mp4").exists():
            _write_hd(first := folder / f"{number}-0.mp4", footage[number::HD_ENCODED])
            for copy in range(1, HD_COPIES):
                box = (8 + copy).to_bytes(4, "big") + b"free" + bytes(copy)
                (folder / f"{number}-{copy}.mp4").write_bytes(first.read_bytes() + box)
    return folder


def _decode(path: Path, threads: int) -> None:
    with av.open(path) as container:
        decoder = container.streams.video[0].codec_context
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        for _ in container.decode(video=0):
            pass


def hd() -> None:
    """Against the quicker of two ways to decode the pictures alone on all cores."""
    paths = sorted((folder := hd_clips()).iterdir())
    by_file, by_frame, imports = [], [], []
    for _ in range(REPEATS):
        with timed(by_file):
            run_all(lambda path: _decode(path, 1), paths)
        with timed(by_frame):
            for path in paths:
                _decode(path, 0)
        imports.append(import_seconds(folder)[0])
    show("1080p: decoding, a file to each core, seconds", by_file, 1)
    show("1080p: decoding, FFmpeg's threads, seconds", by_frame, 1)
    show("1080p: import, seconds", imports, 1)
    show("1080p: import against decoding", np.divide(imports, np.minimum(by_file, by_frame)), 2)


def demo() -> None:
    """From the start of the app, with nothing compiled or imported, to topics on the screen."""
    marks = {
        ".job": "a page with progress",
        ".topic": "the first topics",
        _WHOLE: "the whole sample",
    }
    seconds: dict[str, list[float]] = {selector: [] for selector in marks}
    with chromium() as browser:
        for _ in range(REPEATS):
            page = open_tab(browser)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
                start = time.perf_counter()
                with serving(None, XDG_DATA_HOME=home, NUMBA_CACHE_DIR=f"{home}/numba") as address:
                    page.goto(f"{address}topics")
                    for selector, times in seconds.items():
                        page.locator(selector).first.wait_for(timeout=300_000)
                        times.append(time.perf_counter() - start)
                    page.close()
    for selector, what in marks.items():
        show(f"demo: seconds to {what}", seconds[selector], 1)


def dino() -> None:
    """On one core, in each precision. Accuracy is cross-validated within the training rows."""
    import torch

    from semilatent.features.dino_network import load

    table = pd.read_csv(DATA / "pascal_sentences" / "items.csv").query("split == 'train'")
    paths = [DATA / "pascal_sentences" / file for file in table["file"]]
    pictures = np.stack([prepared(read_image(path, 320)) for path in paths])
    for name in "int8", "bfloat16", "float32":
        network = load("cpu", getattr(torch, name))
        start, pooled = time.thread_time(), []
        for batch in np.split(pictures, range(BATCH, len(pictures), BATCH)):
            tokens = network.tokens(batch)
            pooled.append(np.hstack([normalize(tokens[:, 0]), normalize(tokens[:, 1:].mean(1))]))
        show(f"dino, {name}: pictures a second", [len(paths) / (time.thread_time() - start)], 1)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
        scores = cross_val_score(SVC(C=10), np.vstack(pooled), table["class"].tolist(), cv=folds)
        show(f"dino, {name}: accuracy", scores.reshape(4, -1).mean(axis=1))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["tvhi", "hd", "dino", "demo"]:
        globals()[name]()
