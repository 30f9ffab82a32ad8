"""Arrays and frames as people have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from nnbox import SOM, MLPClassifier, MLPRegressor, load


def unaligned(X: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


LAYOUTS = {
    "by columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "objects": lambda X: X.astype(object),
    "text": lambda X: X.astype(str),
    "masked": np.ma.array,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X, dtype="Float64"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_model(surface: tuple, layout: str) -> None:
    X, y = surface
    other = LAYOUTS[layout](X)
    expected = MLPRegressor(3, max_iter=5).fit(X, y).predict(X)
    found = MLPRegressor(3, max_iter=5).fit(other, y).predict(other)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.uint64, bool])
def test_every_type_of_number_is_read_by_its_value(dtype: type) -> None:
    X = np.random.default_rng(0).integers(0, 2, (60, 3)).astype(dtype)
    y = X.astype(float) @ [1, 2, 4] + 1e9
    np.testing.assert_allclose(MLPRegressor(()).fit(X, y).predict(X), y, rtol=0, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_one_row_many_rows_and_tables_get_the_same_answer(surface: tuple, dtype: type) -> None:
    X, y = surface
    X[::7, 1] = np.nan
    model = MLPRegressor(4, max_iter=10, n_estimators=2).fit(X, y)
    many = np.tile(X, (20, 1)).astype(dtype)
    expected = model.predict_columns(many)["y_predicted"]
    tolerance = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(model.predict(many), expected, atol=tolerance)
    singly = [model.predict(many[row : row + 1])[0] for row in range(9)]
    np.testing.assert_allclose(singly, expected[:9], atol=tolerance)


def test_a_frame_is_learned_with_its_text_categories_and_booleans(kilns: tuple) -> None:
    X, y = kilns
    model = MLPRegressor(()).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-3)
    assert list(model.feature_names_in_) == list(X.columns)
    assert model.info_["inputs"] == ["temp", "site", "mould", "glazed", "hours"]
    assert '"serial" differs in most rows' in model.summary()
    for other in (X.to_numpy(), X.astype({"glazed": float, "mould": float})):
        np.testing.assert_allclose(model.predict(other), y, atol=1e-3)


def test_columns_are_matched_by_name(kilns: tuple) -> None:
    X, y = kilns
    model = MLPRegressor(()).fit(X, y)
    shuffled = X[X.columns[::-1]].assign(note=np.inf).drop(columns="serial")
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(X))
    with pytest.raises(ValueError, match='no column "temp"'):
        model.predict(X.drop(columns="temp"))


def test_numeric_frames_are_matched_by_name_too(surface: tuple) -> None:
    X = pd.DataFrame(surface[0], columns=["a", "b", "y"])
    model = MLPRegressor(()).fit(X, X["a"].to_numpy() * 10 + X["y"].to_numpy())
    np.testing.assert_allclose(model.predict(X[["y", "b", "a"]]), 10 * X["a"] + X["y"], atol=1e-3)


def test_missing_cells_and_new_categories_are_answered_and_flagged(kilns: tuple) -> None:
    X, y = kilns
    model = MLPRegressor(()).fit(X, y)
    rows = X.head(6).astype({"glazed": "boolean"})
    for row, column in enumerate(["temp", "site", "mould", "glazed", "hours"]):
        rows.loc[row, column] = None
    rows.loc[5, "site"] = "Mars"
    columns = model.predict_columns(rows)
    assert np.isfinite(columns["strength_predicted"]).all()
    assert list(columns["filled"]) == [1, 1, 1, 1, 1, 0]
    assert list(columns["out_of_range"]) == [0, 0, 0, 0, 0, 1]


def test_rows_without_a_label_are_left_out_and_counted(blobs: tuple) -> None:
    y = pd.Series(blobs[1], dtype="Int64").mask(np.arange(150) < 4)
    model = MLPClassifier(3, max_iter=5).fit(blobs[0], y)
    assert model.classes_.dtype.kind == "i"
    assert (model.info_["rows"], model.info_["left_out_rows"]) == (146, 4)


def test_an_array_keeps_its_width_whatever_its_columns_hold(tmp_path: Path) -> None:
    days = 20240101.0 + np.arange(25)
    X = np.column_stack([np.full(25, 3.0), days, np.full(25, np.nan)])
    model = MLPRegressor((), alpha="none").fit(X, 2 * np.arange(25))
    model.save(tmp_path / "model")
    for own in (model, load(tmp_path / "model")):
        np.testing.assert_allclose(own.predict(X), 2 * np.arange(25), atol=1e-3)
    np.testing.assert_array_equal(SOM((2, 2)).fit(X).weights_[:, 0], 3)


def test_numbers_can_be_declared_categories() -> None:
    X = (np.arange(60) % 3)[:, None]
    model = MLPRegressor((), categorical_features=[0]).fit(X, X[:, 0] == 1)
    np.testing.assert_allclose(model.predict([[0], [1], [2]]), [0, 1, 0], atol=1e-3)


def test_bad_cells_are_named_by_row_and_column(kilns: tuple, surface: tuple) -> None:
    X, y = kilns
    mistyped = X.astype({"temp": object})
    mistyped.loc[40, "temp"] = "9O0"
    with pytest.raises(ValueError, match='row 41, column "temp": "9O0" is not a number'):
        MLPRegressor(2).fit(mistyped, y)
    model = MLPRegressor(2, max_iter=1).fit(*surface)
    for rows in (1, 300):
        cells = surface[0][:rows].copy()
        cells[-1, 1] = np.inf
        with pytest.raises(ValueError, match=f'row {rows}, column "2": "inf" is infinite'):
            model.predict(cells)


def test_sparse_input_is_refused_with_the_remedy(surface: tuple) -> None:
    with pytest.raises(TypeError, match=r"Sparse data.*toarray"):
        MLPRegressor(2).fit(scipy.sparse.csr_array(surface[0]), surface[1])


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_map_places_an_array_as_it_places_a_table(kind: type, metric: str) -> None:
    rows = np.random.default_rng(0).normal(3, 2, (500, 7)).astype(kind)
    rows[::9, 2] = np.nan
    model = SOM(grid=(5, 6), metric=metric).fit(rows)
    np.testing.assert_array_equal(model.predict(rows), model.predict_columns(rows)["unit"])
    rows[4] = np.nan
    assert model.predict(rows)[4] == -1
    rows[5, 1] = np.inf
    with pytest.raises(ValueError, match="row 6"):
        model.predict(rows)
