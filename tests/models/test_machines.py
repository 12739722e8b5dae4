"""The parts of the classifier, each against an independent implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as ReferenceRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.preprocessing import KernelCenterer

from semilatent.models import logistic
from semilatent.models.blend import Blend
from semilatent.models.kernel import Kernel, nystrom
from semilatent.models.labels import Supervision
from semilatent.models.ridge import Decomposition, Ridge


@given(st.integers(0, 999), st.sampled_from([2, 10, 60]), st.sampled_from([4, 12, 1000]))
def test_held_out_ridge_equals_refitting_without_each_group(seed, n_features, n_groups):
    rng = np.random.default_rng(seed)
    features, targets = rng.normal(size=(30, n_features)), rng.normal(size=(30, 2))
    groups = np.concatenate([np.arange(3), rng.integers(n_groups, size=27)])
    solver = Decomposition(features, groups)
    reference = ReferenceRidge(0.3 * solver.unit)
    expected = cross_val_predict(reference, features, targets, groups=groups, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(solver.held_out(targets, 0.3), expected, atol=1e-6)
    fitted = reference.fit(features, targets).predict(features)
    np.testing.assert_allclose(solver.solve(targets, 0.3)(features), fitted, atol=1e-6)


def test_a_rarely_known_target_is_fitted_on_its_own_rows():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 3)).astype(np.float32)
    truth = features @ rng.normal(size=(3, 2)) + 5
    targets = truth.copy()
    targets[20:, 1] = np.nan
    _, held_out = Ridge(features, np.arange(200)).fit(targets)
    np.testing.assert_allclose(held_out, truth, atol=0.05)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_the_kernel_is_a_centred_gaussian_on_root_shares(layout):
    counts = np.random.default_rng(0).poisson(2, (20, 9)).astype(np.float32)
    counts[0] = 0
    kernel = Kernel.fit(layout(counts))
    roots = TfidfTransformer().fit_transform(np.sqrt(counts[1:])).toarray()
    expected = KernelCenterer().fit_transform(rbf_kernel(roots, gamma=kernel.rate / 2))
    found = kernel(layout(counts))
    np.testing.assert_allclose(found[1:, 1:], expected * kernel.scale, atol=1e-5)
    assert not found[0].any()
    assert not found[:, 0].any()
    features, _ = nystrom(found, np.arange(20))
    np.testing.assert_allclose(features @ features.T, found, atol=5e-3)


def test_logistic_regression_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(logistic, "PENALTIES", (1.0,))
    rng = np.random.default_rng(0)
    classes = np.arange(300) % 3
    features = (rng.normal(size=(300, 3)) + np.eye(3)[classes]).astype(np.float32)
    known = Supervision(classes, 3, np.empty((300, 0)), np.arange(300))
    model, _ = logistic.fit_logistic(features, known, known.folds(rng))
    expected = LogisticRegression(C=1 / features.var(axis=0).sum()).fit(features, classes)
    np.testing.assert_allclose(
        softmax(model(features), axis=1), expected.predict_proba(features), atol=0.02
    )


def test_a_blend_recovers_true_weights_and_keeps_out_what_it_is_told_to():
    rng = np.random.default_rng(0)
    scores = {name: rng.normal(size=(6000, 2)) for name in ("good", "noise", "barred")}
    targets = 1.0 * (rng.random((6000, 2)) < expit(2 * scores["good"] - 1))
    scores["barred"] += targets
    blend = Blend.fit(scores, targets, {"good": 0.0, "noise": 1.0, "barred": np.nan}, False)
    np.testing.assert_allclose(blend.weights["good"], 2, atol=0.2)
    np.testing.assert_allclose(blend.intercept, -1, atol=0.15)
    assert blend.weights["noise"].max() < 0.1
    assert not blend.weights["barred"].any()
