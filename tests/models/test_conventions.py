import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from semilatent import M2LATM, DACmmst

# The estimators take NumPy and SciPy arrays, and claim no support for the array API.
CHECKS = [
    pytest.param(estimator, check, id=f"{type(estimator).__name__}-{check.func.__name__}")
    for each in (M2LATM(max_iter=5), DACmmst(truncation=4, max_iter=2))
    for estimator, check in estimator_checks_generator(each)
    if check.func.__name__ != "check_array_api_input"
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
