"""Minimax decisions on seeded random games, beside SciPy's HiGHS."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from .harness import Array, Ours, Row, least, numbered

#: States, actions, outcomes, floor and goal.
GAMES = [(200, 200, 1, 2, 5), (1_000, 1_000, 1, 5, 15), (50, 50, 1_000, 15, 50)]


def games(ours: Ours) -> Iterator[Row]:
    for states, actions, outcomes, floor, goal in GAMES:
        rng = np.random.default_rng(0)
        loss, likelihood = rng.random((states, actions)), rng.dirichlet(np.ones(outcomes), states)
        names = {"state": [f"s{state}" for state in range(states)]}
        command = ["decide", ours.table("loss", names | numbered("a", loss))]
        job = f"Minimax: {states:,} states, {actions:,} actions"
        if outcomes > 1:
            command += ["--likelihood", ours.table("test", names | numbered("x", likelihood))]
            job += f", {outcomes:,} outcomes"
        answer = min((ours.summary(*command) for _ in range(5)), key=lambda run: run["seconds"])
        peer, value, method = min(
            (*_highs(loss, likelihood, method), method) for method in ("highs-ds", "highs-ipm")
        )
        difference = abs(answer["value"] - value)
        notes = f"values differ by {difference:.0e}"
        yield Row(
            job, answer["seconds"], f"SciPy `{method}`", peer, floor, goal, notes, difference < 1e-7
        )


def _highs(loss: Array, likelihood: Array, method: str) -> tuple[float, float]:
    """Seconds and value: the least v with every risk <= v, over rules P(action | outcome)."""
    (states, actions), outcomes = loss.shape, likelihood.shape[1]
    size = outcomes * actions
    # Risks are scaled up to order one, as HiGHS drops coefficients below 1e-9.
    risk = outcomes * likelihood[:, :, None] * loss[:, None, :]
    totals = sparse.kron(sparse.eye(outcomes), np.ones((1, actions)), format="csr")
    program = {
        "c": np.append(np.zeros(size), 1.0),
        "A_ub": np.column_stack([risk.reshape(states, size), -np.ones(states)]),
        "b_ub": np.zeros(states),
        "A_eq": sparse.hstack([totals, sparse.csr_matrix((outcomes, 1))]),
        "b_eq": np.ones(outcomes),
        "bounds": [(0, None)] * size + [(None, None)],
    }
    results = []

    def seconds() -> float:
        start = perf_counter()
        results.append(linprog(**program, method=method))
        return perf_counter() - start

    return least(seconds), results[-1].fun / outcomes
