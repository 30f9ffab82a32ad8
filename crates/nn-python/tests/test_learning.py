"""What each estimator learns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from nnbox import (
    SOM,
    CounterPropagationClassifier,
    HebbianPCA,
    Hopfield,
    MLPClassifier,
    MLPRegressor,
    Perceptron,
    minimax,
)
from sklearn.decomposition import PCA


def test_the_advisor_designs_a_network_and_estimates_its_error(surface: tuple) -> None:
    X, y = surface
    model = MLPRegressor(time_limit=0.3).fit(X, y)
    assert model.info_["search"]
    assert model.estimate_["rows"] > 0
    low, high = model.predict_interval(X)
    assert (low < high).all()
    assert model.predict(X[:1]) == pytest.approx(model.predict(X)[0], abs=1e-12)


def test_the_weights_are_laid_out_as_in_scikit_learn(surface: tuple) -> None:
    X, y = surface
    model = MLPRegressor(4, max_iter=3, scale="none").fit(X, y)
    (inner, outer), (inner_bias, outer_bias) = model.coefs_, model.intercepts_
    by_hand = np.tanh(X @ inner + inner_bias) @ outer + outer_bias
    np.testing.assert_allclose(model.predict(X), by_hand.ravel(), atol=1e-12)
    assert model.loss_curve_[-1] == pytest.approx(np.sqrt(np.mean((by_hand.ravel() - y) ** 2)))


def test_a_given_size_makes_no_estimate_unless_asked(surface: tuple) -> None:
    model = MLPRegressor(3, max_iter=7).fit(*surface)
    assert (model.estimate_, model.n_iter_) == (None, 7)
    with pytest.raises(ValueError, match="with estimate_error=True"):
        model.predict_interval(surface[0])


def test_intervals_hold_their_share_of_new_rows() -> None:
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 1))
    y = np.sin(3 * X) + rng.normal(size=(4000, 2)) * [0.1, 1.0]
    model = MLPRegressor(4, max_iter=20, estimate_error=True).fit(X[:1000], y[:1000])
    low, high = model.predict_interval(X[1000:], level=0.8)
    np.testing.assert_allclose(((low < y[1000:]) & (y[1000:] < high)).mean(0), 0.8, atol=0.04)


def test_row_weights_give_weighted_least_squares(surface: tuple) -> None:
    X, y = surface
    weights = np.random.default_rng(3).integers(0, 5, len(y))
    design, root = np.column_stack([X, np.ones(len(y))]), np.sqrt(weights)
    expected = design @ np.linalg.lstsq(design * root[:, None], y * root)[0]
    model = MLPRegressor((), alpha="none").fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)


def test_balanced_classes_are_equally_likely_where_nothing_tells_them_apart() -> None:
    X, y = (np.arange(200) % 2)[:, None], np.arange(200) < 20
    model = MLPClassifier((), class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(model.predict_proba([[0]]), 0.5, atol=0.01)


def test_groups_and_times_govern_the_folds(surface: tuple) -> None:
    model = MLPRegressor(2, max_iter=2, estimate_error=True)
    assert "whole" in model.fit(*surface, groups=np.arange(300) // 10).estimate_["method"]
    days = pd.Series(pd.date_range("2020-01-01", periods=300))
    assert "later" in model.fit(*surface, times=days).estimate_["method"]


def test_hebbs_rule_gives_the_textbook_answer_for_and() -> None:
    X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1]
    model = Perceptron(solver="hebb", eta0=1, max_iter=1, init="zeros", scale="none").fit(X, y)
    assert list(model.predict(X)) == y
    assert (model.coefs_[0].tolist(), model.intercepts_[0].tolist()) == ([[2], [2]], [-2])


def test_batches_learn_a_column_that_was_constant_in_the_first(surface: tuple) -> None:
    X, y = surface
    first = np.column_stack([np.zeros(300), X[:, 1:]])
    model = MLPRegressor(16, batch_size=10, learning_rate_init=0.01)
    model.partial_fit(first, X[:, 1] * X[:, 2])
    for batch in list(np.split(np.arange(300), 3)) * 40:
        model.partial_fit(X[batch], y[batch])
    assert model.score(X, y) > 0.95
    assert (model.n_iter_, model.info_["rows"]) == (121, 12_300)
    assert pickle.loads(pickle.dumps(model)).partial_fit(X, y).score(X, y) > 0.9


def test_adams_means_carry_over_between_batches(surface: tuple) -> None:
    settings = {"solver": "adam", "learning_rate_init": 0.01, "batch_size": 50, "shuffle": False}
    streamed = MLPRegressor(5, **settings)
    for _ in range(4):
        streamed.partial_fit(*surface)
    whole = MLPRegressor(5, max_iter=4, **settings).fit(*surface)
    np.testing.assert_allclose(streamed.predict(surface[0]), whole.predict(surface[0]), atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [MLPClassifier(8, learning_rate_init=0.05), MLPClassifier(3, solver="lm"), Perceptron()],
)
def test_batches_learn_a_class_that_the_first_lacked(blobs: tuple, model: MLPClassifier) -> None:
    X, y = blobs[0], np.array(["c", "a", "b"])[blobs[1]]
    model.partial_fit(X[y != "b"], y[y != "b"], classes=["a", "b", "c"])
    for _ in range(15):
        model.partial_fit(X, y)
    assert model.score(X, y) > 0.97
    with pytest.raises(ValueError, match="label 'd'"):
        model.partial_fit(X[:1], ["d"])


def test_a_warm_start_goes_on_from_the_last_model(surface: tuple) -> None:
    model = MLPRegressor(8, max_iter=50, warm_start=True).fit(*surface)
    cold = MLPRegressor(8, max_iter=1).fit(*surface)
    assert model.set_params(max_iter=1).fit(*surface).score(*surface) > 0.999 > cold.score(*surface)


def test_counter_propagation_tells_groups_apart(blobs: tuple) -> None:
    model = CounterPropagationClassifier((3, 4)).fit(*blobs)
    assert model.score(*blobs) == 1
    assert (model.weights_.shape, model.hits_.shape) == ((12, 2), (3, 4))


def test_a_row_goes_to_the_nearest_unit_of_the_map(blobs: tuple) -> None:
    X, group = blobs
    som = SOM((3, 5), scale="none", n_clusters=3).fit(X, labels=np.array(list("abc"))[group])
    distances = np.linalg.norm(X[:, None] - som.weights_, axis=2)
    np.testing.assert_array_equal(som.predict(X), distances.argmin(1))
    np.testing.assert_array_equal(som.transform(X).T, np.divmod(distances.argmin(1), 5))
    assert som.score(X) == pytest.approx(-distances.min(1).mean(), rel=1e-5)
    assert "".join(som.predict_columns(X[:3])["label"]) == "abc"
    assert list(som.predict([[np.nan, np.nan]])) == [-1]


def test_a_map_goes_on_learning_in_a_column_that_was_constant(blobs: tuple) -> None:
    X, group = blobs
    som = SOM((4, 4)).partial_fit(X[group < 2] * [1, 0])
    before = som.score(X)
    assert som.partial_fit(X).score(X) > before / 2
    assert som.hits_.sum() == 250
    assert som.weights_[:, 1].max() > 3


def test_sangers_rule_finds_the_principal_components() -> None:
    rng = np.random.default_rng(0)
    X = 50 + rng.normal(size=(500, 3)) * [10, 3, 0.1] @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    layer = HebbianPCA(2, scale="none", centre=True).fit(X)
    expected = PCA(2).fit(X).components_
    np.testing.assert_allclose(np.abs(layer.components_ @ expected.T), np.eye(2), atol=1e-3)
    assert layer.partial_fit(X).score(X) > 0.999


@pytest.mark.parametrize("symbols", [[0, 1], [-1, 1], [".", "#"]])
def test_a_memory_restores_damaged_patterns_in_their_symbols(symbols: list) -> None:
    bits = np.array([[int(bit) for bit in word] for word in ("111111000000", "111000111000")])
    damaged = bits.copy()
    damaged[:, -1] = 1
    patterns = np.array(symbols)[bits]
    restored = Hopfield().fit(patterns).predict(np.array(symbols)[damaged])
    np.testing.assert_array_equal(restored, patterns)


def test_minimax_gives_the_textbook_answers() -> None:
    loss, likelihood = [[0, 1, 3], [5, 3, 2]], [[0.6, 0.25, 0.15], [0.2, 0.3, 0.5]]
    np.testing.assert_allclose(minimax(loss).rule, [[0, 1 / 3, 2 / 3]], atol=1e-9)
    np.testing.assert_allclose(minimax(loss, likelihood).prior, [1 / 7, 6 / 7], atol=1e-9)
    assert minimax(loss, likelihood, pure=True).value == pytest.approx(11 / 5)
    assert minimax(loss, likelihood, regret=True).value == pytest.approx(41 / 50)
    with pytest.raises(ValueError, match="sum"):
        minimax(loss, [[0.5, 0.1], [0.5, 0.5]])


def test_states_are_matched_by_name() -> None:
    loss = pd.DataFrame([[0, 1, 3], [5, 3, 2]], index=["sound", "worn"])
    assert minimax(loss, prior=pd.Series({"worn": 0.1, "sound": 0.9})).value == pytest.approx(0.5)
