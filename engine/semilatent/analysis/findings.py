"""All that a run says about its items, computed once when it is trained."""

from dataclasses import dataclass

import numpy as np

from semilatent.analysis.association import Association, associate
from semilatent.analysis.label_checks import second_opinion
from semilatent.analysis.matching import match_topics
from semilatent.analysis.surprise import Expectations, estimated_classes, wrong_label_scores
from semilatent.analysis.topics import Topic, name_topics
from semilatent.inference.corpus import Matrix, row_totals
from semilatent.models.labels import Supervision
from semilatent.models.fitted import Fitted, Reading
from semilatent.models.topics import rescaled
from semilatent.progress import Progress


@dataclass(frozen=True)
class Findings:
    """No item's values come from a model that saw its labels."""

    shares: dict[str, np.ndarray]  # modality: (n_items, n_rows)
    weights: np.ndarray  # (n_items, n_topics); for an attribute, its detector's probability
    class_probabilities: np.ndarray  # (n_items, n_classes)
    estimated: np.ndarray  # (n_items,) the class under which surprise is judged
    surprise: np.ndarray  # (n_items,)
    reasons: np.ndarray  # (n_items, 3), as `Expectations.judge` gives them
    wrong_label_score: np.ndarray  # (n_items,), NaN without a class that the model knows
    expectations: Expectations
    association: Association
    attribute_words: np.ndarray  # (n_attributes, n_modalities) words in each topic: the paper's Σγ
    background: dict[str, np.ndarray]  # modality: (n_words,) frequencies under the model


def analyse(
    model: Fitted,
    reading: Reading,
    counts: dict[str, Matrix],
    known: Supervision,
    attribute_names: list[str],
    class_names: list[str],
    rng: np.random.Generator,
    progress: Progress,
    trained: np.ndarray,
) -> tuple[list[Topic], Findings]:
    layout, shares, modalities = model.layout, reading.shares, np.array(list(counts))
    progress("Analysing", 0, 3)
    of_attributes, of_classes = associate(counts, known, rng)
    progress("Analysing", 1, 3)
    probabilities = reading.answers.classes
    estimated = estimated_classes(probabilities, known.classes)
    strata = np.where(known.classes >= 0, known.classes, estimated)
    concepts = match_topics(shares, layout.free, strata, known.groups, rng)
    progress("Analysing", 2, 3)

    def shown(names: list[str], association: Association) -> dict[str, list[str]]:
        return {
            n: modalities[row].tolist() for n, row in zip(names, association.detected, strict=True)
        }

    attributes, classes = shown(attribute_names, of_attributes), shown(class_names, of_classes)
    topics, weights = name_topics(layout, shares, attributes, classes, concepts)
    weights[:, layout.attributes] = reading.answers.attributes
    expectations = Expectations.fit(weights, estimated, len(class_names) or 1, layout.n_attributes)
    words = {
        name: row_totals(rescaled(counts[name], fitted.length)) @ shares[name]
        for name, fitted in model.topics.items()
    }
    return topics, Findings(
        shares,
        weights,
        probabilities.astype(np.float32),
        estimated,
        *expectations.judge(weights, estimated),
        wrong_label_scores(second_opinion(counts, known, probabilities, trained), known.classes),
        expectations,
        of_attributes,
        np.column_stack([used[layout.attributes] for used in words.values()]),
        {
            name: model.topics[name].word_topics @ ((used + 1e-6) / (used + 1e-6).sum())
            for name, used in words.items()
        },
    )
