"""Training on a cluster of worker processes."""

import os
import signal
from collections.abc import Iterator

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from nnbox import SOM, MLPClassifier, MLPRegressor, Perceptron, _dask

#: The gap between a cluster's predictions and one process's, as a share of their deviation.
#: Their Gram sums are rounded differently, in single precision.
TOLERANCE = 5e-3


@pytest.fixture(scope="module")
def client(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("dask")),
    )
    with cluster, Client(cluster) as client:
        yield client


def assert_close(found: np.ndarray, expected: np.ndarray) -> None:
    np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE * np.std(expected))


@pytest.mark.usefixtures("client")
def test_a_network_on_weighted_chunks_matches_one_process(surface: tuple) -> None:
    X, y = surface[0], np.column_stack([surface[1], surface[0][:, 0] ** 2])
    weights = (np.arange(300) >= 30) * (1 + np.arange(300) % 3)
    chunked = da.from_array(X, chunks=(30, 2))
    model = MLPRegressor(5, max_iter=6).fit(chunked, da.from_array(y, chunks=70), weights)
    local = MLPRegressor(5, max_iter=6).fit(X, y, weights)
    assert_close(model.predict(chunked).compute(), local.predict(X))
    assert (model.info_["rows"], model.info_["left_out_rows"]) == (270, 30)


@pytest.mark.usefixtures("client")
def test_a_classifier_on_a_frame_with_text_matches_one_process(kilns: tuple) -> None:
    # Sorted, so that no partition has every label or every class.
    frame = kilns[0].assign(grade=pd.cut(kilns[1], 3, labels=[10, 9, 8]).astype(int))
    frame = frame.sort_values(["site", "grade"], ignore_index=True)
    frame.loc[::9, "mould"] = None
    spread = dd.from_pandas(frame, npartitions=5)
    # This leaves the first partition empty.
    spread, frame = spread.query("index >= 48"), frame[48:]
    model = MLPClassifier(3, max_iter=6).fit(spread.drop(columns="grade"), spread["grade"])
    local = MLPClassifier(3, max_iter=6).fit(frame.drop(columns="grade"), frame["grade"])
    assert list(model.classes_) == [8, 9, 10]
    assert_close(model.predict_proba(spread).compute(), local.predict_proba(frame))


@pytest.mark.usefixtures("client")
def test_a_map_with_missing_cells_matches_one_process(blobs: tuple) -> None:
    X = blobs[0]
    X[::11, 0] = np.nan
    som = SOM((3, 4), max_iter=5).fit(da.from_array(X, chunks=(40, 2)))
    local = SOM((3, 4), max_iter=5).fit(X)
    assert_close(som.weights_, local.weights_)
    np.testing.assert_array_equal(som.hits_, local.hits_)


@pytest.mark.usefixtures("client")
def test_what_reaches_the_client_does_not_grow_with_the_rows(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    compute, sizes = _dask.compute, []

    def counted(*tasks: object) -> tuple:
        answers = compute(*tasks)
        sizes.extend(map(len, answers))
        return answers

    monkeypatch.setattr(_dask, "compute", counted)
    distinct = []
    for rows in (200, 20_000):
        X = da.random.default_rng(0).random((rows, 3), chunks=(rows // 2, 3))
        MLPRegressor(4, max_iter=1).fit(X, X.sum(axis=1) ** 2)
        distinct.append(set(sizes))
        sizes.clear()
    assert distinct[0] == distinct[1]
    assert max(distinct[1]) < 200 * 3 * 8


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MLPRegressor(), "needs hidden_layer_sizes"),
        (MLPRegressor(2, solver="adam"), "solver other than lm"),
        (MLPRegressor(2, estimate_error=True), "estimate of the error"),
        (SOM(init="sample"), "this init does not apply"),
        (SOM(conscience=10), "conscience does not apply"),
        (Perceptron(), "does not take Dask"),
    ],
)
def test_what_needs_the_rows_is_refused(blobs: tuple, model: SOM, message: str) -> None:
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*map(da.from_array, blobs))


@pytest.mark.usefixtures("client")
def test_a_bad_cell_is_named_by_its_partition_row_and_column(surface: tuple) -> None:
    X = surface[0]
    X[250, 1] = np.inf
    with pytest.raises(ValueError, match='partition 2: the data, row 51, column "2"'):
        SOM().fit(da.from_array(X, chunks=100))


def test_a_worker_that_is_killed_part_way_changes_nothing(
    client: Client, surface: tuple, monkeypatch: pytest.MonkeyPatch
) -> None:
    X, y = da.from_array(surface[0], chunks=(50, 3)), surface[1]
    undisturbed = MLPRegressor(5, max_iter=6).fit(X, y)
    total, requests, killed = _dask._total, iter(range(1000)), []

    def killing(answers: list) -> bytes:
        if next(requests) == 6:
            holders = client.who_has()
            address = next(own[0] for key, own in holders.items() if "_read" in str(key))
            killed.append(address)
            os.kill(client.run(os.getpid)[address], getattr(signal, "SIGKILL", signal.SIGTERM))
        return total(answers)

    monkeypatch.setattr(_dask, "_total", killing)
    model = MLPRegressor(5, max_iter=6).fit(X, y)
    assert killed[0] not in client.nthreads()
    np.testing.assert_array_equal(model.predict(surface[0]), undisturbed.predict(surface[0]))
    local = MLPRegressor(5, max_iter=6).fit(*surface)
    assert_close(model.predict(surface[0]), local.predict(surface[0]))
