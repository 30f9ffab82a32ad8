"""Prediction by small networks of tanh units, whose speed does not depend on their weights."""

import pickle
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from onnx import TensorProto, helper, numpy_helper
from sklearn import metrics
from sklearn.neural_network import MLPClassifier

from .harness import (
    HERE,
    PEER_THREADS,
    Array,
    MissingPeer,
    Ours,
    Row,
    clock,
    duration,
    least,
    numbered,
    output,
)
from .networks import regression_table, workload
from .tables import CATEGORIES, SHAPES, Table
from .tables import table as shaped_table
from .trainers import sklearn_network

CHUNK_ROWS = 4_096

#: What a user of scikit-learn would write, with the faster of the two usual table libraries.
SCRIPT = """
import pickle, sys
import polars as pl
model, table, result = sys.argv[1:]
rows = pl.read_csv(table).to_numpy().astype("float32")
pl.DataFrame({"y": pickle.load(open(model, "rb")).predict(rows)}).write_csv(result)
"""


def _new_rows(ours: Ours, count: int) -> tuple[Array, Path]:
    rows = np.random.default_rng(0).uniform(-1.7, 1.7, (count, 10)).round(6)
    return rows.astype(np.float32), ours.table("rows", numbered("x", rows))


def in_bulk(ours: Ours) -> Iterator[Row]:
    rows, table = _new_rows(ours, 1_000_000)
    seconds = ours.timer("predict-bulk", table, threads=1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_onnx_network(), options)

    def predict() -> None:
        for start in range(0, len(rows), CHUNK_ROWS):
            session.run(None, {"x": rows[start : start + CHUNK_ROWS]})

    job = "Predict a million rows, 10-30-1, f32, one thread"
    yield Row(job, seconds, "onnxruntime", least(clock, predict), 1.3, 2)


def _onnx_network() -> bytes:
    rng = np.random.default_rng(0)
    shapes = {"w1": (10, 30), "b1": (30,), "w2": (30, 1), "b2": (1,)}
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["x", "w1", "b1"], ["sums"]),
            helper.make_node("Tanh", ["sums"], ["units"]),
            helper.make_node("Gemm", ["units", "w2", "b2"], ["y"]),
        ],
        "network",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 10])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, 1])],
        [
            numpy_helper.from_array(rng.normal(0, 0.3, shape).astype(np.float32), name)
            for name, shape in shapes.items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def one_row(ours: Ours) -> Iterator[Row]:
    rows, table = _new_rows(ours, 20_000)
    program, raw = ours.scratch / "fann_row", ours.scratch / "rows.f32"
    compiler = shutil.which("cc")
    if not compiler:
        raise MissingPeer("a C compiler and FANN")
    try:
        output(compiler, "-O2", HERE / "fann_row.c", "-o", program, "-lfloatfann", "-lm")
    except RuntimeError as error:
        raise MissingPeer("FANN (libfann-dev)") from error
    rows.tofile(raw)
    seconds = ours.timer("predict-row", table, threads=1) / len(rows)
    peer = least(lambda: float(output(program, raw))) / len(rows)
    yield Row("Predict one row, 10-30-1, f32", seconds, "FANN from C", peer, 2, 4)


def whole_process(ours: Ours) -> Iterator[Row]:
    x, y = workload("W2", 0)
    table, network = regression_table(ours, "W2", x, y)
    ours.nnbox("train", table, *network.split(), "--epochs", 5, "--validation", 0, "-o", ours.model)
    net = sklearn_network((30,), 0).partial_fit(x.astype(np.float32), y.ravel().astype(np.float32))
    pickled, result = ours.scratch / "model.pickle", ours.scratch / "result.csv"
    pickled.write_bytes(pickle.dumps(net))

    _, rows = _new_rows(ours, 1_000_000)
    seconds = least(clock, ours.nnbox, "predict", ours.model, rows, "-o", result)
    script = partial(output, sys.executable, "-c", SCRIPT, pickled, rows, result)
    settings = [{"OMP_NUM_THREADS": str(threads)} for threads in PEER_THREADS]
    peer = min(least(clock, partial(script, env=env), budget=2.0) for env in settings)
    job = "`predict` on a CSV of a million rows, whole process"
    yield Row(job, seconds, "polars and scikit-learn", peer, 2, 5)


def breadth(ours: Ours) -> Iterator[Row]:
    """Our whole process, beside a Python that is already running unless the table is small."""
    start = least(clock, output, sys.executable, "-c", "import polars, sklearn.neural_network")
    path, sample, result = (ours.scratch / f"{name}.csv" for name in ("rows", "sample", "result"))
    for name in SHAPES:
        table = shaped_table(name)
        table.whole().write_csv(path)
        table.whole().head(30_000).write_csv(sample)
        for target, other in [("y", "class"), ("class", "y")]:
            options = f"--target {target} --ignore {other} --hidden 16 --trainer adam --epochs 5"
            ours.nnbox("train", sample, *options.split(), "--validation", 0, "-o", ours.model)
            peer = _Pipeline(table, target)
            jobs = {
                "predict": (["-o", result], partial(peer.predict, path, result)),
                "evaluate": ([], partial(peer.evaluate, path)),
            }
            for command, (more, work) in jobs.items():
                run = partial(ours.nnbox, command, ours.model, path, *more)
                seconds, theirs = (least(clock, side, budget=0.4) for side in (run, work))
                notes = f"{duration(theirs)} without starting Python" if name == "small" else ""
                theirs += start if name == "small" else 0
                job = f"`{command}` {target}: {table}"
                yield Row(job, seconds, "polars and scikit-learn", theirs, 1, 2, notes)


class _Pipeline:
    """Encoding by polars, and a scikit-learn network of 16 units in f32."""

    def __init__(self, table: Table, target: str) -> None:
        self.target, self.columns = target, table.inputs.columns
        numbers = table.inputs.drop(*CATEGORIES).to_numpy().astype(np.float32)
        self.mean, self.deviation = np.nanmean(numbers, 0), np.nanstd(numbers, 0)
        self.flags = [
            (pl.col(column) == label).alias(label)
            for column in CATEGORIES
            for label in table.inputs[column].unique()
        ]
        rows = table.whole().head(30_000)
        x, y = self._encoded(rows), rows[target].to_numpy()
        if target == "class":
            self.net = MLPClassifier((16,), activation="tanh").partial_fit(
                x, y, classes=np.unique(y)
            )
        else:
            self.net = sklearn_network((16,), 0).partial_fit(x, y.astype(np.float32))

    def _encoded(self, rows: pl.DataFrame) -> Array:
        numbers = rows.select(self.columns).drop(*CATEGORIES).cast(pl.Float32).to_numpy()
        numbers = np.nan_to_num((numbers - self.mean) / self.deviation, copy=False)
        return np.hstack([numbers, rows.select(self.flags).to_numpy()], dtype=np.float32)

    def predict(self, path: Path, result: Path) -> None:
        x = self._encoded(pl.read_csv(path, columns=self.columns))
        if self.target != "class":
            pl.DataFrame({"y": self.net.predict(x)}).write_csv(result)
            return
        chances = self.net.predict_proba(x)
        chosen = pl.Series(self.net.classes_).gather(chances.argmax(1))
        pl.DataFrame({"class": chosen} | numbered("p", chances)).write_csv(result)

    def evaluate(self, path: Path) -> object:
        rows = pl.read_csv(path)
        x, truth = self._encoded(rows), rows[self.target]
        if self.target != "class":
            scores = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
            y, predicted = truth.to_numpy(), self.net.predict(x)
            return [score(y, predicted) for score in scores]
        codes = truth.cast(pl.Enum(list(self.net.classes_))).to_physical().to_numpy()
        chances = self.net.predict_proba(x)
        confusion = metrics.confusion_matrix(codes, chances.argmax(1))
        chances = chances[:, 1] if chances.shape[1] == 2 else chances
        area = metrics.roc_auc_score(codes, chances, multi_class="ovr")
        return confusion, area, metrics.log_loss(codes, chances)
