"""How an item's text and class pull on its visual topics while those are learned."""

import numpy as np

from semilatent.inference.softmax import class_gradient, fit_softmax
from semilatent.inference.switch import TextEM
from semilatent.models.topics import as_shares

CLASS_PENALTY = 0.3
CLASS_STEPS = 5
LARGEST_OFFSET = 1.0
LONGEST = 200  # media with more words than this weigh no more against the text and the class


class Steering:
    """Called before each visual pass: fits the text and the class a step, and returns the offset.

    A visual word moves its item's frequencies by 1/N, so the offset on log e is the gradient of
    the text's and the class's log likelihoods in those frequencies, over N. Eq. 7 pools the words
    of media and text; here each kind has frequencies of its own, so that neither drowns the other.
    """

    def __init__(self, text: TextEM | None, classes: np.ndarray, class_strength: float) -> None:
        self.text, self.classes = text, classes
        self.class_strength = class_strength if classes.any() else 0
        self.coefficients: np.ndarray | None = None

    def __call__(self, item_counts: np.ndarray) -> np.ndarray:
        n_visual, visual = item_counts.shape[1], as_shares(item_counts)
        unseen = visual[:, :0] if self.text is None else self.text.item_counts[:, n_visual:]
        pull = self._class_pull(np.hstack([visual, as_shares(unseen)]))
        on_visual = self.class_strength * pull[:, :n_visual]
        if self.text is not None:
            on_visual += self.text.step(visual, _offset(pull[:, n_visual:], unseen))
        return _offset(on_visual, item_counts)

    def _class_pull(self, frequencies: np.ndarray) -> np.ndarray:
        if not self.class_strength:
            return np.zeros_like(frequencies)
        if self.coefficients is None:
            self.coefficients = np.zeros((frequencies.shape[1], self.classes.shape[1]), np.float32)
        self.coefficients = fit_softmax(
            frequencies, self.coefficients, self.classes, CLASS_PENALTY, CLASS_STEPS
        )
        return class_gradient(frequencies, self.coefficients, self.classes)


def _offset(gradient: np.ndarray, counts: np.ndarray) -> np.ndarray:
    lengths = np.clip(counts.sum(axis=1, keepdims=True), 1, LONGEST)
    return np.clip(gradient / lengths, -LARGEST_OFFSET, LARGEST_OFFSET, dtype=np.float32)
