"""The Python estimators on tables of four shapes, beside the fastest peer of each.

Both sides get the same standardised f32 array, which we check, copy and standardise all the same.
Only `frames` starts from the user's own table, with its text and missing cells.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from time import sleep
from typing import Any

import nnbox
import numpy as np
import pandas as pd
from sklearn import linear_model, neural_network
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from . import fann
from .harness import PEER_THREADS, Array, Ours, Row, best_threads, clock, least
from .som import bmu_numpy
from .tables import CATEGORIES, SHAPES, Table, table
from .trainers import numpy_lm

EPOCHS = 5
UNITS = 32
BATCH = 200
SOLVERS: dict[str, dict[str, float]] = {
    "adam": {"batch_size": BATCH},
    "sgd": {"batch_size": BATCH, "momentum": 0.9},
    "lbfgs": {},
}
#: FANN is timed on at most so many rows, and its time is scaled up.
FANN_ROWS = 100_000

warnings.simplefilter("ignore", ConvergenceWarning)


def _each_table() -> Iterator[tuple[Table, Array, Any]]:
    for name in SHAPES:
        rows = table(name)
        yield rows, rows.encoded(), rows.label.rank("dense").to_numpy().astype(np.int64) - 1


def _race(job: str, ours: Callable[..., object], peer: Callable[..., object], *data: object) -> Row:
    sleep(0.2)  # BLAS threads spin for a while after the peer's last call.
    seconds = least(clock, ours, *data, budget=0.5)
    return Row(job, seconds, "scikit-learn", best_threads(clock, peer, *data)[0], 1, 2)


def _networks(solver: str, **more: float) -> tuple[Any, Any]:
    settings: dict[str, Any] = {"solver": solver, "max_iter": EPOCHS, **more}
    return (
        nnbox.MLPClassifier(UNITS, "tanh", n_jobs=2, **settings),
        neural_network.MLPClassifier((UNITS,), "tanh", tol=0.0, **settings),
    )


def batches(_: Ours) -> Iterator[Row]:
    for solver, settings in SOLVERS.items():
        for rows, x, labels in _each_table():
            ours, peer = _networks(solver, **settings)
            yield _race(f"`MLPClassifier` by {solver}: {rows}", ours.fit, peer.fit, x, labels)


def perceptrons(_: Ours) -> Iterator[Row]:
    delta = {"loss": "squared_error", "penalty": None, "learning_rate": "constant", "eta0": 1e-4}
    for rule, kind in [
        ("perceptron", linear_model.Perceptron),
        ("delta", partial(linear_model.SGDClassifier, **delta)),
    ]:
        for rows, x, labels in _each_table():
            ours = nnbox.Perceptron(solver=rule, max_iter=EPOCHS, pocket=False, n_jobs=2)
            peers = [kind(max_iter=EPOCHS, tol=None, n_jobs=jobs) for jobs in PEER_THREADS]
            seconds, *others = (least(clock, model.fit, x, labels) for model in (ours, *peers))
            job = f"`Perceptron` by the {rule} rule: {rows}"
            yield Row(job, seconds, "scikit-learn", min(others), 1, 2)


def beside_fann(_: Ours) -> Iterator[Row]:
    network = partial(nnbox.MLPRegressor, UNITS, max_iter=EPOCHS, n_jobs=2)
    for job, algorithm, ours in [
        ("row by row", fann.ROW_BY_ROW, network(solver="sgd", batch_size=1, momentum=0.0)),
        ("by Rprop", fann.RPROP, network(solver="rprop")),
    ]:
        for rows, x, _labels in _each_table():
            seconds = least(clock, ours.fit, x, rows.number, budget=0.5)
            few_x, few_y = x[:FANN_ROWS], rows.number[:FANN_ROWS, None]
            peer = least(fann.training_seconds, few_x, few_y, UNITS, algorithm, EPOCHS, budget=0.5)
            job_name = f"`MLPRegressor` {job}: {rows}"
            yield Row(job_name, seconds, "FANN", peer * len(x) / len(few_x), 1, 2)


def levenberg_marquardt(_: Ours) -> Iterator[Row]:
    for rows, x, _labels in _each_table():
        # The peer's matrix has a row for each weight, which allows few units on the wide table.
        units, y = (2 if rows.name == "wide" else 8), rows.number
        ours = nnbox.MLPRegressor(units, solver="lm", alpha="none", max_iter=EPOCHS, n_jobs=2)
        seconds = least(clock, ours.fit, x, y, budget=0.5)
        peer = best_threads(_numpy_epochs, x.astype(np.float64), y[:, None], units)[0]
        yield Row(f"`MLPRegressor` by LM: {rows}", seconds, "NumPy on BLAS", peer, 1, 2)


def _numpy_epochs(x: Array, y: Array, units: int) -> float:
    trainer = numpy_lm(x, y, [units], 0, nielsen=True)
    return sum(clock(trainer.step) for _ in range(EPOCHS))


def predictions(_: Ours) -> Iterator[Row]:
    for rows, x, labels in _each_table():
        ours, peer = (model.fit(x[:5_000], labels[:5_000]) for model in _networks("adam"))
        for method in ("predict", "predict_proba"):
            yield _race(f"`{method}`: {rows}", getattr(ours, method), getattr(peer, method), x)


def frames(_: Ours) -> Iterator[Row]:
    for rows, _x, _labels in _each_table():
        frame = pd.DataFrame({column.name: column.to_numpy() for column in rows.inputs})
        labels = pd.Series(rows.label.to_numpy())
        ours, network = _networks("adam", batch_size=BATCH)
        columns = make_column_transformer(
            (OneHotEncoder(sparse_output=False), list(CATEGORIES)),
            remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        )
        peer = make_pipeline(columns, network)
        yield _race(f"`fit` on a frame: {rows}", ours.fit, peer.fit, frame, labels)
        yield _race(f"`predict` on a frame: {rows}", ours.predict, peer.predict, frame)


def streams(_: Ours) -> Iterator[Row]:
    for rows, x, labels in _each_table():
        batch, classes = (x[:BATCH], labels[:BATCH]), np.unique(labels)
        for name, (ours, peer) in {
            "MLPClassifier": _networks("adam"),
            "Perceptron": (nnbox.Perceptron(n_jobs=2), linear_model.Perceptron()),
        }.items():
            for model in (ours, peer):
                model.partial_fit(*batch, classes=classes)
            yield _race(f"`{name}.partial_fit`: {rows}", ours.partial_fit, peer.partial_fit, *batch)


def projections(_: Ours) -> Iterator[Row]:
    for rows, x, _labels in _each_table():
        layer, peer = nnbox.HebbianPCA(3, n_jobs=2).fit(x[:5_000]), PCA(3).fit(x[:5_000])
        yield _race(f"`HebbianPCA.transform`: {rows}", layer.transform, peer.transform, x)
        grid = nnbox.SOM(grid=(20, 20), scale="none", max_iter=3, n_jobs=2).fit(x[:5_000])
        seconds, units = least(clock, grid.predict, x), grid.weights_.astype(np.float32)
        search = min(least(clock, bmu_numpy, x, units, threads) for threads in PEER_THREADS)
        yield Row(f"`SOM.predict`: {rows}", seconds, "NumPy", search, 1, 2)
