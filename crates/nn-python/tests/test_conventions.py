"""scikit-learn's rules for estimators."""

import doctest
import pickle
from collections.abc import Callable

import nnbox
import numpy as np
import pytest
from nnbox import SOM, HebbianPCA, MLPClassifier, MLPRegressor, Perceptron
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

ESTIMATORS = [
    MLPRegressor(4, max_iter=30),
    MLPClassifier(4, max_iter=30),
    Perceptron(max_iter=20),
    Perceptron(max_iter=20, pocket=False),
    nnbox.CounterPropagationRegressor((4, 4)),
    nnbox.CounterPropagationClassifier((4, 4)),
    SOM((3, 3)),
    HebbianPCA(1),
]


def expected_failures(estimator: nnbox.Estimator) -> dict[str, str]:
    failures = {}
    if has_fit_parameter(estimator, "sample_weight"):
        failures["check_sample_weight_equivalence_on_dense_data"] = (
            "Only the ratios between weights matter. Repeating rows also adds to their number, "
            "which weakens the penalty and gives the perceptron more updates."
        )
    if isinstance(estimator, Perceptron) and estimator.pocket:
        failures["check_class_weight_classifiers"] = (
            "Once every row of the heavy class is right, the pocket keeps the weights that get "
            "most of the light rows right too. So it answers the heavy class less often than asked."
        )
    return failures


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=True)
def test_estimator_passes(estimator: nnbox.Estimator, check: Callable) -> None:
    check(estimator)


def test_the_packages_example_runs() -> None:
    assert doctest.testmod(nnbox) == (0, 4)


def test_a_grid_search_over_a_pipeline_prefers_the_network_that_can_bend(surface: tuple) -> None:
    pipeline = make_pipeline(HebbianPCA(3), MLPRegressor(max_iter=40))
    search = GridSearchCV(pipeline, {"mlpregressor__hidden_layer_sizes": [(), (8,)]}, cv=3)
    search.fit(*surface)
    assert search.best_params_ == {"mlpregressor__hidden_layer_sizes": (8,)}
    assert search.best_score_ > 0.99


def test_a_pickle_predicts_alike_and_a_clone_is_unfitted(kilns: tuple) -> None:
    X, y = kilns
    model = MLPRegressor(2).fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 9, -1], dtype=np.int16),
        np.array(["10", "9", "b"]),
        np.array(["a", "A", "NA"], dtype=object),
        np.array(["1", "01", "1.0"]),
        np.array(["x, y", "", " x"]),
        np.array([2.0, 1.0, 30.0]),
        np.array([True, False, False]),
    ],
)
def test_classes_keep_their_type_and_head_their_probabilities(
    blobs: tuple, labels: np.ndarray
) -> None:
    X, y = blobs[0], labels[blobs[1]]
    model = MLPClassifier(3, max_iter=20).fit(X, y)
    np.testing.assert_array_equal(model.classes_, np.unique(labels), strict=True)
    np.testing.assert_array_equal(model.predict(X), y, strict=True)
    own = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    assert own.min() > 0.5


def test_the_seed_alone_settles_the_model(surface: tuple) -> None:
    def fitted(seed: int, n_jobs: int) -> bytes:
        model = MLPRegressor(6, max_iter=5, random_state=seed, n_jobs=n_jobs).fit(*surface)
        return model.predict(surface[0]).tobytes()

    assert fitted(7, 1) == fitted(7, 3) != fitted(8, 1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"solver": "newton"}, r"invalid value 'newton' for 'solver'.*lbfgs"),
        ({"max_iter": -1}, "'-1' for 'max_iter'"),
        ({"solver": "lm", "momentum": 0.9}, "momentum or guard does not apply to the lm trainer"),
        ({"time_limit": 3}, "time_limit does not apply"),
        ({"solver": "sgd", "learning_rate_init": 1e6, "momentum": 0}, "lower learning_rate_init"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"categorical_features": [3]}, "no column of X"),
    ],
)
def test_errors_name_the_parameter(surface: tuple, parameters: dict, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        MLPRegressor(3, **parameters).fit(*surface)
