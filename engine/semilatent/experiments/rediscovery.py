"""Whether latent topics find the attributes that were withheld (section 5.7), against chance."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from semilatent.analysis.ranking import auc, less_stratum_means
from semilatent.experiments.cells import Cell, Panel, Scope, require
from semilatent.experiments.names import CHANCE, LATENT, TAUGHT
from semilatent.experiments.study import ALL, RANDOM, Repeat, Task, remembered
from semilatent.inference.corpus import Corpus
from semilatent.models.topics import Topics, first_topics

_FULL, _FEW = Task(ALL), Task(RANDOM)


def _withheld(repeat: Repeat) -> np.ndarray:
    return np.setdiff1d(repeat.columns(_FULL), repeat.columns(_FEW))


def _cosine(repeat: Repeat, modality: str, method: str) -> float:
    """Fig. 9: from each withheld attribute's topic to its nearest latent one.

    All topics share a corpus's common words, so chance is the same figure for attributes whose
    labels were shuffled among the items.
    """
    if method == CHANCE:
        alpha, named = repeat.prior(_FULL), repeat.layout(_FULL).attributes
        alpha[:, named] = repeat.draw.rng("shuffle").permutation(alpha[:, named])
        reference = repeat.learn(_FULL, modality, alpha)
    else:
        reference = repeat.topics(_FULL, modality)[0]
    latent = repeat.topics(_FEW, modality)[0].word_topics.T[len(repeat.columns(_FEW)) :]
    similarity = cosine_similarity(reference.word_topics.T[_withheld(repeat)], latent)
    return float(similarity.max(axis=1).mean())


@remembered
def _candidates(repeat: Repeat, modality: str, method: str) -> np.ndarray:
    """Every item's shares of the latent topics, or of as many that were never trained."""
    topics, shares = repeat.topics(_FEW, modality)
    if method == CHANCE:
        counts = repeat.study.counts(modality)
        corpus, rng = Corpus.of(counts[repeat.rows(_FEW)]), repeat.draw.rng("untrained")
        words = first_topics(corpus, len(topics.prior), rng, None)
        shares = Topics(words, topics.prior, topics.length).shares(counts)
    return shares[:, len(repeat.columns(_FEW)) :]


def _detection(repeat: Repeat, modality: str, method: str, within_class: bool) -> float:
    """The test AUC of the topic that follows each withheld attribute best on the training items."""
    draw, withheld = repeat.draw, _withheld(repeat)
    truth = draw.known.attribute_targets[:, withheld]
    strata = draw.known.classes * within_class
    if method == TAUGHT:
        scores = repeat.topics(_FULL, modality)[1][:, withheld]
    else:
        shares, rows = _candidates(repeat, modality, method), draw.trained
        one, other = (less_stratum_means(t[rows], strata[rows]) for t in (np.sqrt(shares), truth))
        scores = shares[:, cosine_similarity(other.T, one.T).argmax(axis=1)]
    areas = auc(scores[draw.tested], truth[draw.tested], strata[draw.tested])
    return float(np.nanmean(areas)) if np.isfinite(areas).any() else np.nan


def rediscovery(scope: Scope) -> Iterator[Cell]:
    require(scope.n_attributes > 1, "two attributes with enough examples")
    known, rows = scope.draw.known, scope.draw.tested
    panels = {Panel("Detected by one topic", "Mean AUC", ""): False}
    varies = less_stratum_means(known.attribute_targets[rows], known.classes[rows]).any()
    if known.n_classes > 1 and varies:
        panels[Panel("The same, within a class", "Mean AUC", "")] = True
    nearest = Panel("Nearest latent topic", "Mean cosine with the attribute's topic", "")
    for name in scope.modalities:
        for method in (CHANCE, LATENT):
            yield Cell(nearest, name, method, partial(_cosine, modality=name, method=method))
        for panel, within in panels.items():
            for method in (CHANCE, LATENT, TAUGHT):
                measure = partial(_detection, modality=name, method=method, within_class=within)
                yield Cell(panel, name, method, measure)
