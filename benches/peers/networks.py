"""Seeded workloads for networks with tanh hidden units and linear outputs."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from .harness import Array, Ours, numbered

# name: (rows, inputs, hidden layers)
WORKLOADS: dict[str, tuple[int, int, tuple[int, ...]]] = {
    "W1": (1_000, 4, (10,)),
    "W2": (20_000, 10, (30,)),
    "W3": (10_000, 12, (24,)),
    "W4": (20_000, 8, (24, 16)),
    "W5": (1_797, 64, (32,)),
    "W6": (100_000, 64, (128, 64)),
}


def workload(name: str, seed: int) -> tuple[Array, Array]:
    """Standardised inputs and raw 2-D targets. The seed picks the rows, not the function."""
    rows, inputs, _ = WORKLOADS[name]
    rng = np.random.default_rng(seed)
    if name == "W5":  # shuffled digits, one-hot targets
        x, label = load_digits(return_X_y=True)
        order = rng.permutation(rows)
        return ((x - x.mean(0)) / np.maximum(x.std(0), 1e-12))[order], np.eye(10)[label[order]]
    u = rng.random((rows, inputs))
    x = (u - 0.5) * np.sqrt(12)
    if name == "W1":
        a, b, c, d = 2 * u.T - 1
        y = np.sin(2 * a) + b * c + 0.5 * np.exp(d)
    elif name == "W2":  # Friedman #1; five inputs are irrelevant
        a, b, c, d, e = u.T[:5]
        y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    elif name == "W3":  # six mixtures of shared smooth features
        a, b, c, d, e, f = (2 * u - 1).reshape(rows, 6, 2).mean(2).T
        parts = [np.sin(3 * a), 2 * b * c, np.exp(d), np.cos(2 * e), 2 * f**2, np.sin(a + f)]
        y = np.column_stack(parts) @ (np.eye(6) + 0.3 * np.cos(np.arange(36.0)).reshape(6, 6))
    elif name == "W4":  # reach of a planar arm with eight unit links
        angle = np.cumsum((u - 0.5) * np.pi / 2, axis=1)
        y = np.hypot(np.cos(angle).sum(1), np.sin(angle).sum(1))
    else:  # W6: only throughput matters
        y = np.sin(x @ np.random.default_rng(0).normal(size=(inputs, 10)) / 8)
    return x, y.reshape(rows, -1)


def split(name: str, seed: int) -> tuple[Array, Array, Array, Array]:
    """Train X, Y, then test X, Y: 5,000 fresh rows at most, or 450 held-out digits."""
    x, y = workload(name, seed)
    if name == "W5":
        return x[450:], y[450:], x[:450], y[:450]
    x_test, y_test = workload(name, seed + 1_000)
    return x, y, x_test[:5_000], y_test[:5_000]


def nrmse(predicted: Array, y: Array) -> float:
    """RMSE with each output measured in its own standard deviations."""
    return float(np.sqrt(np.mean(((predicted - y) / y.std(0)) ** 2)))


def title(name: str) -> str:
    """The workload's name, rows and layers."""
    rows, inputs, hidden = WORKLOADS[name]
    outputs = {"W3": 6, "W5": 10, "W6": 10}.get(name, 1)
    return f"{name}: {rows:,} rows, {'-'.join(map(str, [inputs, *hidden, outputs]))}"


def regression_table(ours: Ours, name: str, x: Array, y: Array) -> tuple[Path, str]:
    """The rows as a file, and the options of `nnbox train` for the workload's network."""
    targets = numbered("y", y)
    hidden = ",".join(map(str, WORKLOADS[name][2]))
    options = f"--target {','.join(targets)} --hidden {hidden} --activation tanh"
    return ours.table(name, numbered("x", x) | targets), options
