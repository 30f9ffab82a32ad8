"""Counter-propagation networks: a Kohonen layer under a Grossberg layer."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, Self

from ._base import KohonenLayer
from ._cells import Data
from ._options import Options, Seed
from ._supervised import Classifier, Regressor, Supervised, given


class _CounterPropagation(Supervised, KohonenLayer):
    def __init__(
        self,
        grid: tuple[int, int] | None = None,
        *,
        form: str | None = None,
        n_neighbors: int | None = None,
        max_iter: int | None = None,
        learning_rate_init: float | None = None,
        shuffle: bool | Literal["interleaved"] = True,
        scale: str | None = None,
        init: str | PathLike[str] | None = None,
        estimate_error: bool = False,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.grid = grid
        self.form = form
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.learning_rate_init = learning_rate_init
        self.shuffle = shuffle
        self.scale = scale
        self.init = init
        self.estimate_error = estimate_error
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: Data, *, groups: Data = None, times: Data = None) -> Self:
        """Trains both layers. `groups` and `times` govern the folds of `estimate_error`."""
        return self._fit_new(X, y, given(group=groups, time=times))

    def _options(self) -> Options:
        return super()._options() | {"model": "cpn"}


class CounterPropagationRegressor(Regressor, _CounterPropagation):
    """A counter-propagation network for one or more numbers.

    The parameters that are not listed here are those of `MLPRegressor`.

    Args:
        grid: The rows and columns of the Kohonen layer.
        form: "refined" (the default) interpolates between units; with "means" each unit answers
            the mean of its rows; with "textbook" inputs and targets choose the winner together.
        n_neighbors: Interpolate among this many of the nearest units.
        learning_rate_init: Train the Kohonen layer row by row, at this rate.
        scale: "standard", "range", "unit" (each row to length 1) or "none".
    """


class CounterPropagationClassifier(Classifier, _CounterPropagation):
    """A counter-propagation network for classes. See `CounterPropagationRegressor`."""
