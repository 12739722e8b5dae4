"""DAC_mmst against its baselines, on test rows.

Every topic model has its smoothing chosen on held-out training text, and gets the same help from
the likely class. A baseline's figure is that of its best topic count, in hindsight.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import SEEDS, collection, show
from semilatent import DACmmst, Settings
from semilatent.experiments.metrics import score_annotations
from semilatent.experiments.planted import stories
from semilatent.models.baselines import MMLDA, CorrLDA
from semilatent.workflows.trials import Trials

TOPIC_COUNTS = (20, 50, 100)


def measure(model: DACmmst, test: dict, classes: np.ndarray) -> dict[str, float]:
    reading, fitted = model.read(test), model.fitted_
    text = fitted.annotator.topics
    by_kernel = np.zeros(test["text"].shape)
    by_kernel[:, fitted.annotator.common_words] = reading.answers.words

    def score(chances: np.ndarray) -> tuple[float, float]:
        return score_annotations(chances.__getitem__, test["text"])

    of_topics = score(fitted.annotate(reading, topics_only=True))
    predicted = model.classes_[reading.answers.classes_from_topics.argmax(axis=1)]
    return {
        "perplexity": of_topics[1],
        "perplexity by Eq. 14": score(
            text.weights(fitted.visual(reading.shares)) @ text.word_topics.T
        )[1],
        "F@5, topics only": of_topics[0],
        "F@5": score(fitted.annotate(reading))[0],
        "F@5, kernel ridge alone": score(by_kernel)[0],
        "accuracy, topics only": (predicted == classes).mean(),
    }


def text_alone(train: dict, classes: np.ndarray, test: dict, truth: np.ndarray) -> float:
    """The accuracy of the best linear classifier on tf-idf, by cross-validation."""
    machines = [LogisticRegression(max_iter=500), LinearSVC()]
    steps = Pipeline([("weights", TfidfTransformer()), ("machine", machines[0])])
    grid = {"machine": machines, "machine__C": [0.03, 0.1, 0.3, 1, 3, 10]}
    ours, theirs = (sparse.csr_matrix(part["text"].toarray()) for part in (train, test))
    return GridSearchCV(steps, grid).fit(ours, classes).score(theirs, truth)


def compare(name: str, planted: bool, with_baselines: bool) -> None:
    source = collection(name)
    trials, is_train = Trials(source, Settings()), source.column("split") == "train"
    text, classes = trials.inputs["text"], trials.classes
    results: dict[str, list[float]] = defaultdict(list)
    for seed in SEEDS:
        if planted:
            added = sparse.csr_array(stories(len(classes), seed=seed))
            trials.inputs["text"] = sparse.hstack([text, added], format="csr")
        train, test = trials.rows(is_train), trials.rows(~is_train)
        models = {"DAC_mmst": DACmmst()}
        if with_baselines:
            models |= {f"{m.__name__} {k}": m(k) for m in (CorrLDA, MMLDA) for k in TOPIC_COUNTS}
        if not planted:
            models["DAC_mmst without the class gradient"] = DACmmst(class_strength=0)
        for label, model in models.items():
            model.set_params(random_state=seed).fit(train, classes[is_train])
            for what, value in measure(model, test, classes[~is_train]).items():
                if label.startswith("DAC") or what.startswith("perplexity"):
                    results[f"{label}: {what}"].append(value)
        results["DAC_mmst: visual topics"].append(models["DAC_mmst"].n_visual_topics_)
        tokens, share = train["text"].sum(axis=0), models["DAC_mmst"].visual_share_
        kinds = {"real": slice(text.shape[1])} | (
            {"planted": slice(text.shape[1], None)} if planted else {}
        )
        for kind, words in kinds.items():
            results[f"{kind} tokens on the visual side"].append(
                np.average(share[words], weights=tokens[words])
            )
    for what, values in results.items():
        show(f"{name}{' planted' * planted} {what}", values)
    if name == "film_posters":
        value = text_alone(train, classes[is_train], test, classes[~is_train])
        show(f"{name} accuracy of a linear classifier on the text", [value])


def main() -> None:
    """Arguments, if there are any, name the data sets to run."""
    for name, planted, with_baselines in [
        ("labelme8", True, True),
        ("labelme8", False, False),
        ("film_posters", False, True),
        ("pascal_sentences", False, True),
    ]:
        if name in sys.argv[1:] or not sys.argv[1:]:
            compare(name, planted, with_baselines)


if __name__ == "__main__":
    main()
