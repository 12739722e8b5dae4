"""The topic models that DAC_mmst is compared with, as special cases of it.

They get the same care: their smoothing is chosen on held-out text, and their annotations are helped
by the likely class.
"""

from dataclasses import replace

import numpy as np

from semilatent.inference.corpus import Corpus, joined
from semilatent.inference.em import fit_topics
from semilatent.inference.switch import TextEM
from semilatent.models.dac_mmst import DACmmst, Visual
from semilatent.models.topics import as_shares
from semilatent.progress import Progress

Seed = int | np.random.RandomState | None


class SCA(DACmmst):
    """Simultaneous classification and annotation (Wang, Blei and Fei-Fei, 2009): a fixed number
    of visual topics, and no others."""

    def __init__(
        self, n_topics: int = 50, *, max_iter: int = 30, random_state: Seed = None
    ) -> None:
        super().__init__(n_topics, n_nonvisual=0, max_iter=max_iter, random_state=random_state)


class CorrLDA(SCA):
    """Correspondence LDA (Blei and Jordan, 2003): SCA in which the class shapes nothing."""

    def __init__(
        self, n_topics: int = 50, *, max_iter: int = 30, random_state: Seed = None
    ) -> None:
        super().__init__(n_topics, max_iter=max_iter, random_state=random_state)
        self.class_strength = 0


class MMLDA(CorrLDA):
    """Multi-modal LDA (Blei and Jordan, 2003): text is one more modality of the same topics."""

    def _all_together(
        self, visual: Visual, text: TextEM | None, classes: np.ndarray, progress: Progress
    ) -> tuple[Visual, np.ndarray | None]:
        if text is None:
            return super()._all_together(visual, text, classes, progress)
        counts, (media, words) = joined([visual.counts, text.text])
        fit = fit_topics(
            Corpus.of(counts, (*visual.blocks, words)),
            visual.alpha,
            np.vstack([visual.fit.word_topics, text.word_topics]),
            eta=visual.eta,
            max_passes=self.max_iter,
            start=visual.fit.item_counts,
        )
        of_media = replace(
            fit, word_topics=fit.word_topics[media], word_counts=fit.word_counts[media]
        )
        return replace(visual, fit=of_media), as_shares(fit.item_counts + visual.alpha)
