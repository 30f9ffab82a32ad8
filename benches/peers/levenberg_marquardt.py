"""Levenberg-Marquardt: the time of an iteration, and the time to an accurate model."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from statistics import median
from time import perf_counter

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from .harness import Array, Ours, Row, best_threads, duration, numbered
from .networks import WORKLOADS, nrmse, regression_table, split, title, workload
from .trainers import Predictor, Watch, numpy_lm, scipy_lm, sklearn_adam, torch_lm

Package = Callable[[Array, Array, Sequence[int], int, Watch], None]

ITERATIONS = 20
SEEDS = range(5)
PATIENCE_SECONDS = 20.0
OPTIONS = "--trainer lm --regularize none"

SCIPY, TORCH, SKLEARN = "SciPy `lm`", "torch-levenberg-marquardt", "scikit-learn Adam"
PACKAGES: dict[str, Package] = {
    SCIPY: scipy_lm,
    TORCH: lambda x, y, hidden, seed, watch: torch_lm(x, y, hidden, seed).run(watch),
    SKLEARN: lambda x, y, hidden, seed, watch: sklearn_adam(x, y, hidden, seed).run(watch),
}
#: Test RMSE to reach, in standard deviations; floor; and the packages, likely winner first.
#: MINPACK factors the whole Jacobian, which takes seconds an iteration beyond W1.
RACES = {
    "W1": (0.001, 10, [SCIPY, TORCH, SKLEARN]),
    "W2": (0.01, 10, [SKLEARN, TORCH]),
    "W3": (0.01, 10, [TORCH, SKLEARN]),
    "W4": (0.01, 4, [TORCH, SKLEARN]),
}


def per_iteration(ours: Ours) -> Iterator[Row]:
    for name, floor, goal in [("W1", 5, 10), ("W2", 4, 6), ("W3", 15, 30), ("W4", 3, 5)]:
        x, y = workload(name, 0)
        table, network = regression_table(ours, name, x, y)
        seconds = ours.epoch_seconds(table, f"{network} {OPTIONS} --epochs {ITERATIONS}")
        peer, _ = min(best_threads(_numpy_iteration, name, x, y, rule) for rule in (False, True))
        yield Row(f"LM iteration, {title(name)}", seconds, "NumPy on BLAS", peer, floor, goal)


def _numpy_iteration(name: str, x: Array, y: Array, nielsen: bool) -> float:
    trainer = numpy_lm(x, y, WORKLOADS[name][2], 0, nielsen)
    start = perf_counter()
    accepted = sum(trainer.step() for _ in range(ITERATIONS))
    return (perf_counter() - start) / accepted


def to_accuracy(ours: Ours) -> Iterator[Row]:
    for name, (target, floor, packages) in RACES.items():
        times = [_our_time(ours, name, seed, target) for seed in SEEDS]
        notes = f"ours took {duration(min(times))} to {duration(max(times))}"
        peer, winner = math.inf, "none"
        for package in packages:
            if package == TORCH and not find_spec("torch_levenberg_marquardt"):
                notes += f"; skipped {TORCH}, which is not installed"
                continue
            seconds = _median_time(PACKAGES[package], name, target, min(peer, PATIENCE_SECONDS))
            if seconds < peer:
                peer, winner = seconds, package
        if math.isinf(peer):
            peer, winner = PATIENCE_SECONDS, "none got there"
        yield Row(
            f"LM to {100 * target:g}% test error, {name}",
            median(times),
            winner,
            peer,
            floor,
            20,
            notes,
        )


def _our_time(ours: Ours, name: str, seed: int, target: float) -> float:
    """`--goal` is a training error, so it is lowered until the test error is low enough."""
    x, y, x_test, y_test = split(name, seed)
    table, network = regression_table(ours, name, x, y)
    test = ours.table("test", numbered("x", x_test))
    options = f"{network} {OPTIONS} --validation 0 --epochs 2000 --seed {seed}"
    for goal in target * np.sqrt(y.var(0).mean()) * 0.95 ** np.arange(20):
        summary = ours.fit("train", table, options, "--goal", goal)
        predictions = pl.read_csv(io.StringIO(ours.nnbox("predict", ours.model, test)))
        if nrmse(predictions.select("^y.*_predicted$").to_numpy(), y_test) <= target:
            return float(summary["seconds"])
    return math.inf


def _median_time(package: Package, name: str, target: float, limit: float) -> float:
    """The median over the seeds on the better thread setting, or infinity if past `limit`."""

    def first_iterations() -> float:
        return _race(package, name, 0, 0.0, math.inf, iterations=2)

    first_iterations()  # Loads the package, so that its threads can be limited.
    times: list[float] = []
    with threadpool_limits(best_threads(first_iterations)[1]):
        for seed in SEEDS:
            times.append(_race(package, name, seed, target, limit))
            if 2 * times.count(math.inf) > len(SEEDS):
                return math.inf
    return median(times)


def _race(
    package: Package,
    name: str,
    seed: int,
    target: float,
    limit: float,
    iterations: float = math.inf,
) -> float:
    """The seconds until the test error is `target` or `iterations` are done, if within `limit`.

    The clock stops while the test error is computed, and starts after the package has set up.
    """
    x, y, x_test, y_test = split(name, seed)
    spent, resumed, done, arrived = 0.0, 0.0, 0, False

    def watch(predict: Predictor) -> bool:
        nonlocal spent, resumed, done, arrived
        if done:
            spent += perf_counter() - resumed
            arrived = done >= iterations or nrmse(predict(x_test), y_test) <= target
        done, resumed = done + 1, perf_counter()
        return arrived or spent > limit

    package(x, y, WORKLOADS[name][2], seed, watch)
    return spent if arrived else math.inf
