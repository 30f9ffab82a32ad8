"""Adam, L-BFGS and the perceptron, beside scikit-learn."""

import math
import warnings
from collections.abc import Iterator
from statistics import median

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from .harness import PEER_THREADS, Ours, Row, best_threads, clock, least, numbered
from .networks import WORKLOADS, regression_table, split, title, workload
from .trainers import sklearn_network

EPOCHS = 10
DIGITS_ACCURACY = 0.965
#: The numbers of L-BFGS iterations that both sides try, until one is enough.
ITERATIONS = [*range(4, 30), *range(30, 101, 10)]

# The peers are stopped early on purpose.
warnings.simplefilter("ignore", ConvergenceWarning)


def adam(ours: Ours) -> Iterator[Row]:
    x, y = (matrix.astype(np.float32) for matrix in workload("W6", 0))
    table, network = regression_table(ours, "W6", x, y)
    seconds = ours.epoch_seconds(table, f"{network} --trainer adam --batch 128 --epochs {EPOCHS}")
    net = sklearn_network(WORKLOADS["W6"][2], 0, batch_size=128, max_iter=EPOCHS, tol=0.0)
    peer = best_threads(clock, net.fit, x, y)[0] / EPOCHS
    notes = f"{len(x) / seconds:,.0f} rows a second"
    yield Row(f"Adam epoch, {title('W6')}", seconds, "scikit-learn f32", peer, 3, 5, notes)


def digits(ours: Ours) -> Iterator[Row]:
    seconds = median(_our_digits(ours, seed) for seed in range(5))
    peer = min(median(_sklearn_digits(seed, kind) for seed in range(5)) for kind in ("f4", "f8"))
    job = f"L-BFGS to {DIGITS_ACCURACY:.1%} on digits, 64-32-10"
    yield Row(job, seconds, "scikit-learn L-BFGS", peer, 2, 4)


def _our_digits(ours: Ours, seed: int) -> float:
    x, y, x_test, y_test = split("W5", seed)
    table = ours.table("train", numbered("x", x) | {"digit": y.argmax(1)})
    test = ours.table("test", numbered("x", x_test) | {"digit": y_test.argmax(1)})
    network = "--target digit --task classify --hidden 32 --activation tanh --trainer lbfgs"
    for epochs in ITERATIONS:
        options = f"{network} --validation 0 --seed {seed} --epochs {epochs}"
        ours.nnbox("train", table, *options.split(), "-o", ours.model)
        if ours.summary("evaluate", ours.model, test)["accuracy"] >= DIGITS_ACCURACY:
            return float(ours.fit("train", table, options)["seconds"])
    return math.inf


def _sklearn_digits(seed: int, kind: str) -> float:
    x, y, x_test, y_test = (matrix.astype(kind) for matrix in split("W5", seed))
    for iterations in ITERATIONS:
        net = MLPClassifier((32,), "tanh", solver="lbfgs", max_iter=iterations, random_state=seed)
        with threadpool_limits(1):  # On two, NumPy's and SciPy's pools hinder each other.
            accuracy = net.fit(x, y.argmax(1)).score(x_test, y_test.argmax(1))
        if accuracy >= DIGITS_ACCURACY:
            return best_threads(clock, net.fit, x, y.argmax(1))[0]
    return math.inf


def perceptron(ours: Ours) -> Iterator[Row]:
    x, y = (matrix.astype(np.float32) for matrix in workload("W6", 0))
    for classes in (2, 10):
        # No hyperplane separates these classes, so neither side can stop early.
        labels = y[:, :classes].argmax(1)
        table = ours.table("classes", numbered("x", x) | {"class": labels})
        options = "--target class --task classify --model perceptron --trainer perceptron"
        seconds = ours.epoch_seconds(table, f"{options} --epochs {EPOCHS}")
        models = [Perceptron(max_iter=EPOCHS, tol=None, n_jobs=jobs) for jobs in PEER_THREADS]
        peer = min(least(clock, model.fit, x, labels) for model in models) / EPOCHS
        job = f"Perceptron epoch: {len(x):,} × {x.shape[1]}, {classes} classes"
        yield Row(job, seconds, "scikit-learn f32", peer, 2)
