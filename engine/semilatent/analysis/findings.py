"""All that a run says about its items, computed once when it is trained."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.association import Association, associate
from semilatent.analysis.label_checks import second_opinion
from semilatent.analysis.matching import match_topics
from semilatent.analysis.naming import name_joint_topics, name_topics
from semilatent.analysis.surprise import Expectations, estimated_classes, wrong_label_scores
from semilatent.analysis.topics import Topic, topic_weights
from semilatent.inference.corpus import Source, is_present, row_totals
from semilatent.models.fitted import Fitted, FittedJointly, Reading
from semilatent.models.labels import Supervision
from semilatent.progress import Progress


@dataclass(frozen=True)
class Findings:
    """Every item's values are held out."""

    shares: dict[str, np.ndarray]  # modality: (n_items, n_rows)
    weights: np.ndarray  # (n_items, n_topics), as `topic_weights` gives them
    class_probabilities: np.ndarray  # (n_items, n_classes)
    attribute_probabilities: np.ndarray  # (n_items, n_attributes)
    estimated: np.ndarray  # (n_items,) the class under which surprise is judged
    surprise: np.ndarray  # (n_items,)
    reasons: np.ndarray  # (n_items, 3), as `Expectations.judge` gives them
    wrong_label_score: np.ndarray  # (n_items,), NaN without a class that the model knows
    expectations: Expectations
    association: Association
    attribute_words: np.ndarray  # (n_attribute_topics, n_modalities) words: the paper's Σγ
    background: dict[str, np.ndarray]  # modality: (n_words,) frequencies under the model


@dataclass(frozen=True)
class Outcome:
    """A model, and what it makes of every item."""

    model: Fitted
    attributes: list[str]
    classes: list[str]
    known: Supervision  # a class that the model never saw counts as unknown
    trained: np.ndarray  # (n_items,) whether it learned from each
    reading: Reading  # held out


def analyse(
    outcome: Outcome, inputs: dict[str, Source], rng: np.random.Generator, progress: Progress
) -> tuple[list[Topic], Findings]:
    model, known, reading = outcome.model, outcome.known, outcome.reading
    counts = {name: inputs[name] for name in model.topics}
    shares = {name: reading.shares[name] for name in model.topics}
    progress("Analysing", 0, 2)
    of_attributes, of_classes = associate(counts, known, rng)
    progress("Analysing", 1, 2)
    probabilities = reading.answers.classes
    estimated = estimated_classes(probabilities, known.classes)
    if isinstance(model, FittedJointly):
        topics = name_joint_topics(model, reading)
    else:
        strata = np.where(known.classes >= 0, known.classes, estimated)
        topics = name_topics(
            model.layout,
            shares,
            of_attributes.shown(outcome.attributes, list(counts)),
            of_classes.shown(outcome.classes, list(counts)),
            match_topics(shares, model.layout.free, strata, known.groups, rng),
        )
    weights = topic_weights(topics, reading)
    expectations = Expectations.fit(
        weights, estimated, known.n_classes or 1, model.layout.n_attributes
    )
    used = {
        name: _lengths(counts[name], one.length) @ shares[name] + 1e-6
        for name, one in model.topics.items()
    }
    merits = model.heads.kernel_experts.weights if model.heads else {}
    merits = dict.fromkeys(inputs, 1.0) | merits  # text counts as much as all media together
    checked = second_opinion(inputs, merits, known, probabilities, outcome.trained)
    return topics, Findings(
        shares,
        weights,
        probabilities,
        reading.answers.attributes,
        estimated,
        *expectations.judge(weights, estimated),
        wrong_label_scores(checked, known.classes),
        expectations,
        of_attributes,
        np.column_stack([words[model.layout.attributes] for words in used.values()]),
        {name: model.topics[name].word_topics @ (n / n.sum()) for name, n in used.items()},
    )


def _lengths(counts: Source, length: float) -> np.ndarray:
    """(n_items,) words, as the model counts them."""
    return np.float32(length) * is_present(counts) if length else row_totals(counts)
