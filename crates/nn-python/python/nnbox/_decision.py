"""Decisions under uncertainty."""

from dataclasses import dataclass

import numpy as np

from . import _cells, _native
from ._cells import Data, Floats
from ._options import thread_count


@dataclass(frozen=True)
class Decision:
    """A best strategy.

    Attributes:
        value: Its greatest risk, or under a prior its mean risk.
        rule: The probability of each action, in a row for each outcome of the experiment.
        risks: Its risk in each state.
        prior: A least favourable prior, or the one that was given. None for a pure strategy.
        gap: For minimax, how much better any strategy could be, at most.
    """

    value: float
    rule: Floats
    risks: Floats
    prior: Floats | None
    gap: float | None


def minimax(
    loss: Data,
    likelihood: Data = None,
    *,
    prior: Data = None,
    regret: bool = False,
    pure: bool = False,
    n_jobs: int | None = None,
) -> Decision:
    """The strategy whose greatest risk is least; or, given a prior, the Bayes strategy.

    The states of pandas objects are matched by their index.

    Args:
        loss: A row for each state of nature, and a column for each action.
        likelihood: The probability of each outcome of an experiment, in a row for each state.
        prior: The probability of each state.
        regret: Measure each loss from the least one in its state.
        pure: Allow only strategies that never randomise.
        n_jobs: The threads; None means all cores.
    """
    value, rule, risks, found, gap = _native.decide(
        _by_state("loss", loss, loss, 2),
        None if likelihood is None else _by_state("likelihood", likelihood, loss, 2),
        None if prior is None else _by_state("prior", prior, loss, 1).tolist(),
        regret,
        pure,
        thread_count(n_jobs),
    )
    return Decision(value, rule, np.array(risks), None if found is None else np.array(found), gap)


def _by_state(name: str, table: Data, loss: Data, dimensions: int) -> Floats:
    if _cells.is_pandas(table) and _cells.is_pandas(loss) and not table.index.equals(loss.index):
        if len(table) != len(loss) or set(table.index) != set(loss.index):
            raise ValueError(f"the index of {name} must name the same states as that of loss")
        table = table.loc[loss.index]
    cells = np.array(table, dtype=np.float64)
    if cells.ndim != dimensions:
        raise ValueError(f"{name} must have {dimensions} dimension(s), not {cells.ndim}")
    return cells
