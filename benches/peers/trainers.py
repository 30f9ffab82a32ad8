"""The peers that train networks: a careful NumPy Levenberg-Marquardt, and the fastest packages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.linalg.blas import dgemm, dsyrk
from scipy.optimize import leastsq
from sklearn import config_context
from sklearn.neural_network import MLPRegressor

from .harness import Array

Predictor = Callable[[Array], Array]
#: Looks at the model after an iteration, and ends training by returning True.
Watch = Callable[[Predictor], bool]


class Trainer(NamedTuple):
    """A peer that is set up to train. `step` returns False when it can get no further."""

    step: Callable[[], bool]
    predict: Predictor

    def run(self, watch: Watch) -> None:
        """Steps until the trainer or `watch` has had enough."""
        while not watch(self.predict) and self.step():
            pass


def _range(a: Array) -> tuple[Array, Array]:
    """Centre and half-width that map each column onto [-1, 1]."""
    low, high = a.min(0), a.max(0)
    return (high + low) / 2, np.where(high > low, (high - low) / 2, 1.0)


def _columns(rows: Array, mid: Array, half: Array) -> Array:
    """The scaled rows as columns, above a row of ones."""
    return np.ascontiguousarray(np.vstack([((rows - mid) / half).T, np.ones(len(rows))]))


def _mm(a: Array, b: Array) -> Array:
    """a @ b on SciPy's BLAS: NumPy's wheel has its own thread pool, and the two compete."""
    return np.asarray(dgemm(1.0, b.T, a.T).T)


def _init(sizes: Sequence[int], seed: int) -> list[Array]:
    """Nguyen-Widrow hidden layers and a small output layer; the last column is the bias."""
    rng = np.random.default_rng(seed)
    layers: list[Array] = []
    for n_in, n_out in pairwise(sizes[:-1]):
        norm = 0.7 * n_out ** (1 / n_in)
        w = rng.uniform(-1, 1, (n_out, n_in))
        w *= norm / np.linalg.norm(w, axis=1, keepdims=True)
        layers.append(np.column_stack([w, rng.uniform(-norm, norm, n_out)]))
    return [*layers, rng.uniform(-0.5, 0.5, (sizes[-1], sizes[-2] + 1))]


def _forward(layers: list[Array], x: Array) -> tuple[list[Array], Array]:
    """Each layer's input and the output. Samples are columns; inputs end in a row of ones."""
    acts = [x]
    for w in layers[:-1]:
        acts.append(np.ones((len(w) + 1, x.shape[1])))
        np.tanh(_mm(w, acts[-2]), out=acts[-1][:-1])
    return acts, _mm(layers[-1], acts[-1])


def _normal_equations(layers: list[Array], acts: list[Array], err: Array) -> tuple[Array, Array]:
    """J'J and J'err, built per output from cache-sized blocks of J without its zero columns."""
    shared, width = sum(w.size for w in layers[:-1]), layers[-1].shape[1]
    total, block = shared + layers[-1].size, 1_024
    gram, grad = np.zeros((total, total)), np.zeros(total)
    for k in range(len(err)):
        part = np.zeros((shared + width + 1,) * 2, order="F")
        for start in range(0, err.shape[1], block):
            a = [layer[:, start : start + block] for layer in acts]
            jac = np.empty((len(part), a[0].shape[1]))
            jac[shared:-1], jac[-1] = a[-1], err[k, start : start + block]  # err rides along
            back, end = layers[-1][k, :-1, None], shared
            for i in reversed(range(len(layers) - 1)):
                w, delta = layers[i], back * (1 - a[i + 1][:-1] ** 2)
                np.multiply(delta[:, None], a[i], out=jac[end - w.size : end].reshape(*w.shape, -1))
                end -= w.size
                if i:
                    back = _mm(w[:, :-1].T, delta)
            part = dsyrk(1.0, jac.T, 1.0, part, trans=1, overwrite_c=1)
        index = np.r_[:shared, shared + k * width : shared + (k + 1) * width]
        gram[np.ix_(index, index)] += part[:-1, :-1]  # upper triangle only
        grad[index] += part[:-1, -1]
    return gram, grad


def numpy_lm(X: Array, Y: Array, hidden: Sequence[int], seed: int, nielsen: bool) -> Trainer:
    """Levenberg-Marquardt in f64 with trainlm's damping (1e-3, x10, x0.1) or Nielsen's.

    An iteration is one Jacobian plus the trial steps up to the first accepted one. Damping is
    relative to J'J per residual: mu = 1e-3 on the plain sum is far too weak for large data.
    """
    (x_mid, x_half), (y_mid, y_half) = _range(X), _range(Y)

    x, target = _columns(X, x_mid, x_half), np.ascontiguousarray(((Y - y_mid) / y_half).T)
    layers, mu = _init([X.shape[1], *hidden, Y.shape[1]], seed), 1e-3
    acts, out = _forward(layers, x)
    cuts = np.cumsum([w.size for w in layers])[:-1]

    def step() -> bool:
        nonlocal layers, acts, out, mu
        gram, grad = (a / out.size for a in _normal_equations(layers, acts, target - out))
        mse, growth = np.mean((target - out) ** 2), 2.0
        while mu <= 1e10:
            try:
                factor = cho_factor(gram + mu * np.eye(len(gram)), check_finite=False)
            except LinAlgError:
                mu *= 10
                continue
            move = cho_solve(factor, grad, check_finite=False)
            pairs = zip(layers, np.split(move, cuts), strict=True)
            trial = [w + d.reshape(w.shape) for w, d in pairs]
            trial_acts, trial_out = _forward(trial, x)
            gain = mse - np.mean((target - trial_out) ** 2)
            if gain > 0:
                rho = gain / np.sum(move * (mu * move + grad))
                mu = max(mu * (max(1 / 3, 1 - (2 * rho - 1) ** 3) if nielsen else 0.1), 1e-20)
                layers, acts, out = trial, trial_acts, trial_out
                return True
            mu, growth = mu * (growth if nielsen else 10), 2 * growth
        return False

    return Trainer(
        step, lambda rows: _forward(layers, _columns(rows, x_mid, x_half))[1].T * y_half + y_mid
    )


def scipy_lm(X: Array, Y: Array, hidden: Sequence[int], seed: int, watch: Watch) -> None:
    """MINPACK's Levenberg-Marquardt with an exact Jacobian, for one hidden layer and one output.

    It owns the loop, so it calls `watch` before each Jacobian, until that returns True.
    """
    (x_mid, x_half), (y_mid, y_half) = _range(X), _range(Y)
    x, target = _columns(X, x_mid, x_half), ((Y - y_mid) / y_half).ravel()
    first, last = _init([X.shape[1], *hidden, 1], seed)

    def layers(weights: Array) -> list[Array]:
        return [weights[: first.size].reshape(first.shape), weights[None, first.size :]]

    def jacobian(weights: Array) -> Array:
        now = layers(weights)
        if watch(lambda rows: _forward(now, _columns(rows, x_mid, x_half))[1].T * y_half + y_mid):
            raise StopIteration
        units = _forward(now, x)[0][1]
        delta = now[1][0, :-1, None] * (1 - units[:-1] ** 2)
        return np.vstack([(delta[:, None] * x).reshape(first.size, -1), units])

    with suppress(StopIteration):
        leastsq(
            lambda weights: _forward(layers(weights), x)[1][0] - target,
            np.append(first, last),
            Dfun=jacobian,
            col_deriv=True,
        )


def sklearn_network(hidden: Sequence[int], seed: int, **options: object) -> MLPRegressor:
    """An MLPRegressor of tanh units with no penalty, which trains by Adam."""
    state = np.random.RandomState(seed)
    return MLPRegressor(
        hidden_layer_sizes=hidden, activation="tanh", alpha=0.0, random_state=state, **options
    )


def sklearn_adam(X: Array, Y: Array, hidden: Sequence[int], seed: int) -> Trainer:
    """scikit-learn's Adam in f32, on standardised targets. A step is an epoch."""
    mean, std, net = Y.mean(0), Y.std(0), sklearn_network(hidden, seed)
    x, y = X.astype(np.float32), ((Y - mean) / std).squeeze().astype(np.float32)

    def step() -> bool:
        # One long `fit` would check its arguments only once.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            net.partial_fit(x, y)
        return True

    return Trainer(step, lambda rows: net.predict(rows).reshape(len(rows), -1) * std + mean)


def torch_lm(X: Array, Y: Array, hidden: Sequence[int], seed: int) -> Trainer:
    """Full-batch torch-levenberg-marquardt from `numpy_lm`'s scaling and starting weights."""
    import torch
    import torch_levenberg_marquardt as tlm

    kind = torch.float32
    (x_mid, x_half), (y_mid, y_half) = _range(X), _range(Y)
    modules: list[torch.nn.Module] = []
    for w in _init([X.shape[1], *hidden, Y.shape[1]], seed):
        linear = torch.nn.Linear(w.shape[1] - 1, len(w), dtype=kind)
        linear.load_state_dict({"weight": torch.tensor(w[:, :-1]), "bias": torch.tensor(w[:, -1])})
        modules += [linear, torch.nn.Tanh()]
    net = torch.nn.Sequential(*modules[:-1])
    trainer = tlm.training.LevenbergMarquardtModule(
        model=net,
        loss_fn=tlm.loss.MSELoss(),
        learning_rate=1.0,
        solve_method="solve",
        max_batch_size=2_000,
    )
    x = torch.tensor((X - x_mid) / x_half, dtype=kind)
    y = torch.tensor((Y - y_mid) / y_half, dtype=kind)

    def predict(rows: Array) -> Array:
        with torch.no_grad():
            scaled = net(torch.tensor((rows - x_mid) / x_half, dtype=kind)).numpy()
        return np.asarray(scaled * y_half + y_mid)

    return Trainer(lambda: not trainer.training_step(x, y)[2], predict)
