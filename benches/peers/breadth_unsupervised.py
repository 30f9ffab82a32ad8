"""Maps, counter-propagation, Hebbian layers and Hopfield memories on tables of every shape.

Our time is the `seconds` of a fresh process, or the whole process where a row says so. A peer
gets the encoded rows off the clock, unless our whole process is timed. It then reads and writes
files too, though in a Python that is already running. On a small table that would time only our
start, so it is left out.
"""

import io
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from . import som
from .harness import Array, Ours, Row, best_threads, clock, duration, least, numbered
from .tables import CATEGORIES, SHAPES, Table, table

#: Patterns, cells, and the different patterns among them.
MEMORIES = {"small": (8, 100, 8), "tall": (100_000, 64, 5), "wide": (150, 2_000, 150)}
FORMS = ("means", "refined")
INPUTS = "--ignore y,class"


def _row(job: str, ours: float, peer_name: str, peer: float, notes: str = "") -> Row:
    return Row(job, ours, peer_name, peer, floor=1, goal=2, notes=notes)


def _process(ours: Ours, *arguments: object) -> float:
    return least(clock, ours.nnbox, *arguments, "--quiet", budget=0.5)


def _predict(ours: Ours, path: Path) -> float:
    return _process(ours, "predict", ours.model, path, "-o", ours.scratch / "out.csv")


def _read(path: Path) -> som.Matrix:
    """The rows as `Table.encoded` gives them, by the quickest way that polars has."""
    inputs = pl.read_csv(path).drop("y", "class")
    numbers = inputs.drop(*CATEGORIES).fill_null(strategy="mean").cast(pl.Float32).to_numpy()
    numbers = (numbers - numbers.mean(0)) / numbers.std(0)
    flags = inputs.select(*CATEGORIES).to_dummies().to_numpy()
    return np.hstack([numbers, flags], dtype=np.float32)


def _search(rows: som.Matrix, units: som.Matrix) -> tuple[som.Search, str]:
    """The fastest of the peer's searches, tried on some of the rows."""
    searches: list[tuple[som.Search, str]] = [
        (partial(som.bmu_numpy, threads=1), "NumPy"),
        (partial(som.bmu_numpy, threads=2), "NumPy"),
        (som.bmu_faiss, "NumPy with faiss"),
    ]
    return min(searches, key=lambda pair: least(clock, pair[0], rows[:20_000], units, budget=0.1))


def _maps(ours: Ours, data: Table, path: Path, rows: som.Matrix) -> Iterator[Row]:
    # The peer needs a square grid. This one is about as large as our default.
    side = min(round(math.sqrt(5 * math.sqrt(len(rows)))), 50)
    init = som.initial_codebook(rows, side)
    search, peer_name = _search(rows, init)
    grid = f"--grid {side}x{side} --epochs {som.EPOCHS}"
    peer = least(clock, som.train_numpy, rows, init, side, search)
    seconds = ours.fit("map", path, f"{grid} --ignore y --label class")["seconds"]
    yield _row(f"Batch map: {data}", seconds, peer_name, peer)

    def place() -> None:
        pl.DataFrame({"unit": search(_read(path), init)}).write_csv(io.BytesIO())

    if data.name != "small":
        job = f"Applying a map, whole process: {data}"
        yield _row(job, _predict(ours, path), peer_name, least(clock, place, budget=0.5))

    # The peer leaves out the averaging of the targets, and the errors that we report.
    peer += least(clock, search, rows, init)
    options = f"{grid} --model cpn --validation 0 --target class --ignore y --form"
    seconds, refined = (ours.fit("train", path, options, form)["seconds"] for form in FORMS)
    yield _row(
        f"Counter-propagation: {data}", seconds, peer_name, peer, f"refined {duration(refined)}"
    )


def _hebb(ours: Ours, data: Table, path: Path, rows: som.Matrix) -> Iterator[Row]:
    def fit(solver: str, rows: Array) -> PCA:
        return PCA(2, svd_solver=solver, random_state=0).fit(rows)

    solvers = ["arpack", "randomized"] if rows.shape[1] > 500 else ["covariance_eigh"]
    peer, solver = min((best_threads(clock, fit, name, rows)[0], name) for name in solvers)
    peer_name = f"scikit-learn `{solver}`"
    rules = [f"{INPUTS} --rule {rule}" for rule in ("sanger", "oja", "plain")]
    sanger, oja, plain = (ours.fit("hebb", path, options)["seconds"] for options in rules)
    notes = f"Oja's {duration(oja)}, plain {duration(plain)}"
    yield _row(f"Sanger's rule: {data}", sanger, peer_name, peer, notes)
    if data.name != "small":
        whole = _process(ours, "hebb", path, *INPUTS.split(), "-o", ours.model)
        peer = least(clock, lambda: fit(solver, _read(path)), budget=0.5)
        yield _row(f"Sanger's rule, whole process: {data}", whole, peer_name, peer)


def _store(patterns: Array) -> tuple[Array, object]:
    """The weights, and which patterns they keep."""
    states = 2 * patterns - 1
    weights = states.T @ states
    np.fill_diagonal(weights, 0)
    return weights, ((states @ weights) * states >= 0).all(axis=1)


def _recall(weights: Array, path: Path) -> None:
    """Updates all cells at once, which NumPy does far faster than one at a time."""
    states = 2 * pl.read_csv(path).to_numpy().astype(np.float32) - 1
    for _ in range(10):
        before, states = states, np.where(states @ weights < 0, np.float32(-1), np.float32(1))
        if np.array_equal(before, states):
            break
    pl.DataFrame((states > 0).astype(np.int8)).write_csv(io.BytesIO())


def _hopfield(ours: Ours, name: str) -> Iterator[Row]:
    count, cells, kinds = MEMORIES[name]
    rng = np.random.default_rng(0)
    patterns = rng.integers(2, size=(kinds, cells))[np.arange(count) % kinds]
    damaged = patterns ^ (rng.random(patterns.shape) < 0.1)
    shape = f"{name}, {count:,} × {cells:,}"
    seconds = ours.fit("hopfield", ours.table("stored", numbered("x", patterns)), "")["seconds"]
    stored = patterns.astype(np.float32)
    yield _row(
        f"Hopfield storing: {shape}", seconds, "NumPy", best_threads(clock, _store, stored)[0]
    )
    if name != "small":
        path = ours.table("damaged", numbered("x", damaged))
        peer, _ = best_threads(clock, _recall, _store(stored)[0], path)
        yield _row(f"Hopfield recall, whole process: {shape}", _predict(ours, path), "NumPy", peer)


def jobs(ours: Ours) -> Iterator[Row]:
    for name in SHAPES:
        data = table(name)
        path = ours.scratch / f"{name}.csv"
        data.whole().write_csv(path)
        rows = np.asarray(data.encoded(), np.float32)
        yield from _maps(ours, data, path, rows)
        yield from _hebb(ours, data, path, rows)
    for name in MEMORIES:
        yield from _hopfield(ours, name)
