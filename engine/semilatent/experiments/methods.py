"""The methods that the M2LATM experiments compare, and their accuracy in each kind of test."""

from dataclasses import replace

import numpy as np

from semilatent.analysis.ranking import known_mean
from semilatent.experiments import baselines, published
from semilatent.experiments.metrics import mean_over_classes
from semilatent.experiments.names import (
    ALONE,
    DAP,
    DAP_PRIORS,
    DEFAULT,
    DIRECT,
    INDEPENDENT,
    LATM,
    SCA_METHOD,
    ST,
    STRONG,
    STRONG_SVM_UD,
    SVM_UD,
    UD_TOPICS,
)
from semilatent.experiments.study import JOINED, NONE, Repeat, Task, remembered
from semilatent.experiments.svm import platt
from semilatent.models.baselines import SCA
from semilatent.models.labels import Supervision
from semilatent.models.m2latm import M2LATM
from semilatent.models.topics import usual_length

N_EPISODES = 3  # draws of examples in each repeat


def _resolved(task: Task, method: str) -> Task:
    return (
        replace(task, modalities=(method.removeprefix(ALONE),))
        if method.startswith(ALONE)
        else task
    )


def _independent(repeat: Repeat, task: Task, modality: str) -> np.ndarray:
    """Class topics and free topics from two models that know nothing of each other (Table 5)."""
    alpha, layout = repeat.prior(task), repeat.layout(task)
    models = [
        repeat.learn(task, modality, alpha[:, kind], "apart")
        for kind in (layout.classes, layout.free)
    ]
    sizes = layout.n_topics - layout.n_attributes
    counts = repeat.study.counts(modality)
    return np.hstack([one.shares(counts) * (len(one.prior) / sizes) for one in models])


@remembered
def profiles(repeat: Repeat, task: Task, method: str) -> np.ndarray:
    """(n_items, n_features) that SVM-UD or a form of the published model classifies."""
    if method == SVM_UD:
        return repeat.posteriors(task)
    names = (JOINED,) if method == LATM else repeat.modalities(task)
    if method == INDEPENDENT:
        latent = [_independent(repeat, task, name) for name in names]
    else:
        shares = [repeat.topics(task, name)[1] for name in names]
        if method == UD_TOPICS:
            return np.sqrt(np.hstack(shares))
        latent = [table[:, len(repeat.columns(task)) :] for table in shares]
    return published.profile(repeat.posteriors(task), latent, repeat.rows(task))


def _classify(repeat: Repeat, task: Task, method: str, rows: np.ndarray) -> np.ndarray:
    """Every item's class, learned from the classes of `rows`."""
    known = repeat.data.known[rows]
    names, classes = np.unique(known.classes, return_inverse=True)
    known = Supervision(classes, len(names), known.attributes, known.groups)
    if method == DIRECT:
        return names[baselines.direct(repeat.kernel(task), rows, known)]
    if method == STRONG:
        return names[
            baselines.strong_direct(repeat.kernel(task), repeat.cosines(task), rows, known)
        ]
    return names[baselines.logistic(profiles(repeat, task, method), rows, known)]


def _sca(repeat: Repeat, task: Task, rows: np.ndarray) -> np.ndarray:
    """Attributes are its annotations. Without any, it is supervised LDA."""
    tags = (repeat.known(task).attributes >= 0.5).astype(np.float32)
    taught = task if tags.any() else replace(task, ontology=NONE)
    model = repeat.fitted(SCA(published.N_TOPICS), taught, tags if tags.any() else None)
    return model.read(repeat.inputs(task, rows)).answers.classes_from_topics.argmax(axis=1)


def multi_task(repeat: Repeat, task: Task, method: str) -> float:
    """The share of test items that are put in their own class."""
    if method in (DIRECT, STRONG):
        task = Task(per_class=task.per_class)
    return _multi_task(repeat, _resolved(task, method), method)


@remembered
def _multi_task(repeat: Repeat, task: Task, method: str) -> float:
    rows, draw = repeat.rows(task), repeat.draw
    tested = draw.of_classes(draw.tested, draw.seen)
    if method == DEFAULT:
        model = repeat.fitted(M2LATM(), task)  # nothing else needs it, so it is not kept
        found = draw.classes_in(rows)[model.predict(repeat.inputs(task, tested))]
    elif method == SCA_METHOD:
        found = draw.classes_in(rows)[_sca(repeat, task, tested)]
    else:
        found = _classify(repeat, task, method, rows)[tested]
    return float((found == repeat.data.known.classes[tested]).mean())


@remembered
def n_shot(repeat: Repeat, task: Task, method: str, shots: int) -> float:
    """The mean accuracy over the target classes, each learned from that many examples."""
    task, classes, each = _resolved(task, method), repeat.data.known.classes, []
    for number in range(N_EPISODES):
        examples, judged = repeat.draw.episode(shots, number)
        if method == DEFAULT:
            X, shown = repeat.inputs(task, judged), repeat.inputs(task, examples)
            found = repeat.default(task).few_shot(X, shown, classes[examples])
        else:
            found = _classify(repeat, task, method, examples)[judged]
        each.append(mean_over_classes(np.asarray(found), classes[judged]))
    return float(np.mean(each))


def _synthetic(repeat: Repeat, task: Task, rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    fits = {name: repeat.topics(task, name) for name in repeat.modalities(task)}
    return published.synthetic_transfer(
        [topics for topics, _ in fits.values()],
        [one.length or usual_length(repeat.data.counts[name]) for name, (one, _) in fits.items()],
        [shares[rows] for _, shares in fits.values()],
        repeat.layout(task),
        prototypes,
        repeat.draw.rng("synthetic"),
    )


def _named_by_topics(repeat: Repeat, task: Task, rows: np.ndarray) -> np.ndarray:
    """User-defined topics' shares as posteriors, through sigmoids like those of the SVMs."""
    shares = [repeat.topics(task, name)[1] for name in repeat.modalities(task)]
    named = np.mean(np.sqrt(shares), axis=0)[:, : len(repeat.columns(task))]
    return platt(named[repeat.rows(task)], repeat.known(task).attribute_targets, named[rows])


def _describe(
    repeat: Repeat, task: Task, method: str, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """The class of each of `rows`, out of some that are known only by their prototypes."""
    task = _resolved(task, method)
    prototypes = repeat.draw.prototypes(classes)[:, repeat.columns(task)]
    if method == DEFAULT:
        return classes[repeat.default(task).zero_shot(repeat.inputs(task, rows), prototypes)]
    if method == ST:
        return classes[_synthetic(repeat, task, rows, prototypes)]
    is_topics = method == UD_TOPICS
    named = _named_by_topics(repeat, task, rows) if is_topics else repeat.posteriors(task)[rows]
    if method in (DAP, DAP_PRIORS):
        usual = known_mean(repeat.draw.prototypes(repeat.draw.sources))[repeat.columns(task)]
        return classes[baselines.dap(named, prototypes, usual if method == DAP_PRIORS else 0.5)]
    if method == SVM_UD:
        return classes[baselines.prototype_distances(named, prototypes).argmin(axis=1)]
    if method == STRONG_SVM_UD:
        return classes[baselines.strong_svm_ud(named, prototypes)]
    whole = profiles(repeat, task, method)[rows]
    return classes[published.semi_latent_zero_shot(named, whole, prototypes)]


@remembered
def zero_shot(repeat: Repeat, task: Task, method: str) -> float:
    """The mean accuracy over the target classes."""
    draw = repeat.draw
    found = _describe(repeat, task, method, draw.novel, draw.targets)
    return mean_over_classes(found, draw.known.classes[draw.novel])


def zero_shot_among_seen(repeat: Repeat, task: Task, method: str) -> float:
    """The harmonic mean of the accuracies on seen and on unseen classes, when all compete."""
    draw = repeat.draw
    rows = np.concatenate([draw.novel, draw.of_classes(draw.tested, draw.sources)])
    found = _describe(repeat, task, method, rows, np.concatenate([draw.targets, draw.sources]))
    truth, sides = draw.known.classes[rows], (slice(len(draw.novel)), slice(len(draw.novel), None))
    new, old = (mean_over_classes(found[side], truth[side]) for side in sides)
    return 2 * new * old / (new + old or 1)
