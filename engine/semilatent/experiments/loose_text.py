"""The DAC_mmst paper's experiments (its section 5.3): perplexity, annotation and accuracy."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from semilatent.experiments import names as n
from semilatent.experiments.baselines import logistic
from semilatent.experiments.cells import Cell, Panel, Scope, require
from semilatent.experiments.metrics import score_annotations
from semilatent.experiments.study import NONE, Repeat, Task, remembered
from semilatent.inference.corpus import Matrix, is_present
from semilatent.inference.priors import MOST_TOPICS
from semilatent.models.baselines import MMLDA, SCA, CorrLDA
from semilatent.models.dac_mmst import DACmmst
from semilatent.models.fitted import VISUAL, Reading
from semilatent.models.modalities import TEXT

_TASK = Task(NONE)
_LITERAL = Panel("Text from the media (Eq. 14)", "Perplexity", "", True, True)
_HELPED = Panel("Text, helped by the likely class", "Perplexity", "", True, True)
_ANNOTATION = Panel("Annotation", "F-measure of the five best words", is_curve=True)
_FROM_MEDIA = Panel("Class from the media", is_curve=True)
_WITH_TEXT = Panel("Class from media and text", is_curve=True)

_MODELS: dict[str, Callable[[int], DACmmst]] = {
    n.MM_LDA: MMLDA,
    n.CORR_LDA: CorrLDA,
    n.SCA_METHOD: SCA,
    n.DAC_PUBLISHED: lambda count: DACmmst(n_nonvisual=count),  # its visual count is learned
    n.DAC_DEFAULT: lambda count: DACmmst(),
}


def _text_scores(model: DACmmst, reading: Reading, text: Matrix, best: bool) -> dict[Panel, float]:
    fitted = model.fitted_
    rows = np.flatnonzero(is_present(text) & is_present(reading.shares[VISUAL]))
    require(len(rows) and fitted.annotator, "test items that have both media and text")
    assert fitted.annotator is not None
    topics, reading, text = fitted.annotator.topics, reading[rows], text[rows]

    def literal(some: slice) -> np.ndarray:
        return topics.weights(reading.shares[VISUAL][some]) @ topics.word_topics.T

    f5, helped = score_annotations(lambda some: fitted.annotate(reading[some], True), text)
    if best:
        f5 = score_annotations(lambda some: fitted.annotate(reading[some]), text)[0]
    return {_LITERAL: score_annotations(literal, text)[1], _HELPED: helped, _ANNOTATION: f5}


def _with_text(repeat: Repeat, model: DACmmst, reading: Reading) -> np.ndarray:
    """The test items' classes, from the topic frequencies of both media and text (Eq. 7)."""
    assert model.held_out_ is not None
    both = [[one.shares[VISUAL], one.shares[TEXT]] for one in (model.held_out_, reading)]
    known = repeat.known(_TASK)
    features, rows = np.sqrt(np.block(both)), known.classes >= 0
    return logistic(features, np.flatnonzero(rows), known[rows])[len(rows) :]


@remembered
def _scores(repeat: Repeat, method: str, count: int) -> dict[Panel, float]:
    draw, text, best = repeat.draw, repeat.data.text, method == n.DAC_DEFAULT
    assert text is not None
    require(is_present(text[draw.trained]).any(), "training items that have text")
    model = repeat.fitted(_MODELS[method](count), _TASK, text[draw.trained])
    reading = model.read(repeat.inputs(_TASK, draw.tested) | {TEXT: text[draw.tested]})
    scores = _text_scores(model, reading, text[draw.tested], best)
    names, truth = draw.classes_in(draw.trained), draw.known.classes[draw.tested]
    if len(names) > 1:
        answers = reading.answers
        found = {
            _FROM_MEDIA: (
                answers.classes_from_media if best else answers.classes_from_topics
            ).argmax(1),
            _WITH_TEXT: answers.classes.argmax(1) if best else _with_text(repeat, model, reading),
        }
        scores |= {p: float((names[one] == truth)[truth >= 0].mean()) for p, one in found.items()}
    return scores


def _score(repeat: Repeat, panel: Panel, method: str, count: int) -> float:
    return _scores(repeat, method, 0 if method == n.DAC_DEFAULT else count).get(panel, np.nan)


def loose_text(scope: Scope) -> Iterator[Cell]:
    require(scope.has_text, "text beside the media")
    require(max(scope.sizes) <= MOST_TOPICS, f"at most {MOST_TOPICS:,} topics")
    panels = [_LITERAL, _HELPED, _ANNOTATION] + [_FROM_MEDIA, _WITH_TEXT] * (
        len(scope.draw.seen) > 1
    )
    for count in scope.sizes:
        for method in _MODELS:
            for panel in panels:
                measure = partial(_score, panel=panel, method=method, count=count)
                yield Cell(panel, f"{count} topics", method, measure)
