"""The papers' experiments on the real data sets: the figures of docs/claims.md.

Arguments, if there are any, name the studies to run. Finished cells are kept in each collection,
so a study is timed only if it starts from nothing, as it does with --fresh.
"""

import sys
import time

import numpy as np

from benchmarks.common import PICTURES, collection
from semilatent.cli.experiments import print_results
from semilatent.experiments.names import DAC_PUBLISHED, LATENT, PUBLISHED
from semilatent.experiments.results import interval
from semilatent.storage.experiment import ExperimentResult, ExperimentSettings
from semilatent.workflows.experimenting import prepare, run_experiments

TRANSFER = ["n-shot", "zero-shot", "joint", "detectors"]
STUDIES = {
    "multi-task": ("labelme8", ["multi-task"], ExperimentSettings(modalities=PICTURES)),
    "labelme8": (
        "labelme8",
        [*TRANSFER, "modalities", "label-noise", "rediscovery"],
        ExperimentSettings(modalities=PICTURES),
    ),
    "tvhi": ("tvhi", ["modalities"], ExperimentSettings()),
    "scaling": ("tvhi", ["scaling"], ExperimentSettings(3, ["stip"])),
    "esc10": ("esc10", ["multi-task", "n-shot", "joint"], ExperimentSettings()),
    "awa": ("awa", ["n-shot", "zero-shot"], ExperimentSettings(1, ["rgsift"], sizes=[1, 10])),
    "film_posters": ("film_posters", ["dac-mmst"], ExperimentSettings(1, PICTURES, sizes=[20, 60])),
}


def print_leads(result: ExperimentResult) -> None:
    """The paper's model less each other method, paired by repeat, which cancels the draws."""
    ours = {
        (row.panel, row.condition): row.values
        for row in result.shown
        if row.method in (PUBLISHED, DAC_PUBLISHED, LATENT)
    }
    leads: dict[str, list[str]] = {}
    for row in result.shown:
        own = ours.get((row.panel, row.condition), row.values)
        if own is not row.values and own != row.values:
            scale = 100 if row.panel.unit else 1
            mean, margin, _ = interval(
                list(scale * (np.array(own, float) - np.array(row.values, float)))
            )
            where = f"{row.panel.title}, {row.condition}"
            leads.setdefault(where, []).append(f"{row.method} {mean:+.3g} ± {margin:.2g}")
    for where, each in leads.items():
        print(f"Lead in {where}: {'; '.join(each)}")
    print()


def main() -> None:
    asked = [name for name in sys.argv[1:] if name != "--fresh"]
    for study in asked or STUDIES:
        source, names, settings = STUDIES[study]
        wall, processor = time.perf_counter(), time.process_time()
        data = prepare(collection(source), settings)
        results = run_experiments(names, data, fresh="--fresh" in sys.argv)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(f"== {study}: {wall:.0f} s, and {processor:.0f} s of processor time\n")
        for result in results:
            print_results([result])
            print_leads(result)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
