"""What the models recover of planted truth: attributes' modalities, and the number of topics."""

import numpy as np

from benchmarks.common import SEEDS, show
from semilatent import M2LATM, DACmmst
from semilatent.analysis.association import associate
from semilatent.experiments.planted import lda_corpus, plant
from semilatent.models.inputs import check_labels


def right_modalities(factor: int, seed: int) -> float:
    """The share of 32 attributes whose set of modalities, of three, is found exactly."""
    planted = plant(600, n_classes=6, n_attributes=32, n_modalities=3, length=500, seed=seed)
    counts = {name: matrix.astype(np.float32) for name, matrix in planted.counts.items()}
    counts["modality1"] *= factor
    _, known = check_labels(600, planted.classes, planted.attributes, None)
    found, _ = associate(counts, known, np.random.default_rng(seed))
    return (found.detected == planted.shown_in).all(axis=1).mean()


def main() -> None:
    for factor in (1, 100):
        values = [right_modalities(factor, seed) for seed in SEEDS]
        show(f"exactly the right modalities, one's counts × {factor}", values)
    for n_topics in (5, 15, 40):
        corpora = [(lda_corpus(n_topics, 800, 500, 300, 10 + seed)[0], seed) for seed in SEEDS]
        fits = [DACmmst(random_state=seed).fit(counts) for counts, seed in corpora]
        show(f"{n_topics} planted: DAC_mmst's in use", [fit.n_visual_topics_ for fit in fits], 1)
        fits = [M2LATM("auto", random_state=seed).fit(counts) for counts, seed in corpora]
        show(f"{n_topics} planted: M2LATM's", [fit.n_topics_in_use_["words"] for fit in fits], 1)


if __name__ == "__main__":
    main()
