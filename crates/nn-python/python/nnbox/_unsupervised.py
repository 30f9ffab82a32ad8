"""Kohonen maps, Hebbian layers and Hopfield memories."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from . import _cells
from ._base import KohonenLayer, UnitWeights
from ._cells import Data, Floats
from ._options import Seed
from ._supervised import given


class _Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, UnitWeights):
    """A learner that gives each row new coordinates, and can go on learning."""

    _separators: ClassVar[Mapping[str, str]] = {
        "grid": "x",
        "learning_rate_init": ":",
        "radius": ":",
    }

    def partial_fit(self, X: Data, y: Data = None) -> Self:
        """Learns from one more batch of rows. The first is fitted, and settles the scaling."""
        is_first = not self.__sklearn_is_fitted__()
        layout = self._new_layout(_cells.checked(X, least_rows=2)) if is_first else self._layout
        return self._learn(layout, X, None, {})

    def _fit_new(self, X: Data, roles: Mapping[str, Data]) -> Self:
        X = self._checked(X, least_rows=2)
        return self._fit(self._new_layout(X), X, None, roles)


class SOM(_Projection, KohonenLayer):
    """A Kohonen self-organising map. A parameter that is None gets the value that suits the data.

    Args:
        grid: The rows and columns of units.
        topology: "hex" (the default) or "rect".
        toroidal: Join the grid's opposite edges.
        metric: "euclidean" (the default), "manhattan", "cosine" or "dot".
        scale: "standard" (the default), "range", "unit" (each row to length 1) or "none".
        n_clusters: How many clusters the units are grouped into, or "auto" (the default) or "none".
        mode: "batch" or "online".
        max_iter: Exactly this many epochs; with `until_stable`, at most so many.
        until_stable: Stop once the radius has shrunk and no winner changes.
        neighbourhood: "gaussian" (the default), "bubble", "mexican-hat" or "none".
        radius: Its width in grid steps, in the first and the last epoch.
        learning_rate_init: The online rate, in the first and the last epoch.
        conscience: Handicap units that win more than their share; the usual strength is 10.
        shuffle: False keeps the rows in order, and "interleaved" takes one of each label in turn.
        init: "pca" (the default), "sample", "random", or a file with a row for each unit.
        categorical_features: The names or positions of columns whose numbers are categories.
        random_state: The seed. None draws one from NumPy's global generator.
        n_jobs: The threads; None means all cores. The map does not depend on it.
    """

    _job = "map"
    _takes_dask = True

    def __init__(
        self,
        grid: tuple[int, int] | None = None,
        *,
        topology: str | None = None,
        toroidal: bool = False,
        metric: str | None = None,
        scale: str | None = None,
        n_clusters: int | str | None = None,
        mode: str | None = None,
        max_iter: int | None = None,
        until_stable: bool = False,
        neighbourhood: str | None = None,
        radius: float | tuple[float, float] | None = None,
        learning_rate_init: float | tuple[float, float] | None = None,
        conscience: float | None = None,
        shuffle: bool | Literal["interleaved"] = True,
        init: str | PathLike[str] | None = None,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.grid = grid
        self.topology = topology
        self.toroidal = toroidal
        self.metric = metric
        self.scale = scale
        self.n_clusters = n_clusters
        self.mode = mode
        self.max_iter = max_iter
        self.until_stable = until_stable
        self.neighbourhood = neighbourhood
        self.radius = radius
        self.learning_rate_init = learning_rate_init
        self.conscience = conscience
        self.shuffle = shuffle
        self.init = init
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: Data = None, *, labels: Data = None) -> Self:
        """Trains the map. `y` is ignored; each unit is named by the commonest of its `labels`."""
        return self._fit_new(X, given(label=labels))

    def predict(self, X: Data) -> NDArray[np.int64]:
        """Each row's unit, or -1 for a row that cannot be mapped, such as an empty one.

        `predict_columns` adds its distance, cluster and label. For a Dask collection, the answer
        is a Dask array.
        """
        if _cells.is_dask(X):
            lazy: NDArray[np.int64] = self._lazily(self.predict, X, np.int64)
            return lazy
        if (units := self._array_outputs(X, as_winners=True)) is not None:
            return units.astype(np.int64)
        return np.asarray(np.nan_to_num(self.predict_columns(X)["unit"], nan=-1), np.int64)

    def fit_predict(self, X: Data, y: Data = None) -> NDArray[np.int64]:
        """Trains the map, and gives each row's unit."""
        return self.fit(X).predict(X)

    def transform(self, X: Data) -> Floats:
        """The row and the column of each row's unit."""
        columns = self.predict_columns(X)
        return np.column_stack([columns["unit_row"], columns["unit_column"]])

    def score(self, X: Data, y: Data = None) -> float:
        """The negative of the mean distance between a row and its unit, so that more is better."""
        return -float(self.evaluate(X)["quantization_error"])

    @property
    def quantization_error_(self) -> float:
        """The mean distance between a training row and its unit, after scaling."""
        return float(self.info_["quantization_error"])

    @property
    def topographic_error_(self) -> float:
        """The share of training rows whose two nearest units are no neighbours."""
        return float(self.info_["topographic_error"])

    @property
    def _n_features_out(self) -> int:
        return len(self.grid_)


class HebbianPCA(_Projection):
    """Principal components, learned by a Hebbian rule.

    The parameters that are not listed here are those of `SOM`.

    Args:
        n_components: The number of units.
        rule: "sanger" (the default) finds the components in order, "oja" their span, and "plain"
            the first alone.
        scale: "standard" (the default), "range" or "none".
        centre: Subtract each column's mean even with `scale="none"`, as scikit-learn's PCA does.
        max_iter: The most epochs.
    """

    _job = "hebb"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        rule: str | None = None,
        scale: str | None = None,
        centre: bool = False,
        mode: str | None = None,
        max_iter: int | None = None,
        learning_rate_init: float | tuple[float, float] | None = None,
        shuffle: bool = True,
        init: str | PathLike[str] | None = None,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.rule = rule
        self.scale = scale
        self.centre = centre
        self.mode = mode
        self.max_iter = max_iter
        self.learning_rate_init = learning_rate_init
        self.shuffle = shuffle
        self.init = init
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: Data = None) -> Self:
        """Trains the layer. `y` is ignored."""
        return self._fit_new(X, {})

    def transform(self, X: Data) -> Floats:
        """The components of each row."""
        if (components := self._array_outputs(X)) is not None:
            return components
        return np.column_stack(list(self.predict_columns(X).values()))

    def score(self, X: Data, y: Data = None) -> float:
        """The share of the scaled rows' variance that the components keep."""
        return float(self.evaluate(X)["explained_variance"])

    @property
    def components_(self) -> Floats:
        """A row for each component, and a column for each scaled input."""
        return self._unit_weights()[1]

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class Hopfield(UnitWeights):
    """An associative memory, which restores damaged or partly missing patterns.

    Args:
        symbols: The values for off and on. By default they are the two in the patterns.
        learning_rate_init: What a pattern adds to a weight or takes from it.
        n_jobs: The threads; None means all cores.
    """

    _job = "hopfield"

    def __init__(
        self,
        *,
        symbols: tuple[float, float] | tuple[str, str] | None = None,
        learning_rate_init: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.symbols = symbols
        self.learning_rate_init = learning_rate_init
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: Data = None) -> Self:
        """Stores the rows of `X`, which are written in two symbols. `y` is ignored."""
        X = self._checked(X)
        return self._fit(self._new_layout(X), X, None, {})

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row restored, in the patterns' symbols. A cell may be missing."""
        return np.column_stack(list(self.predict_columns(X).values()))

    @property
    def weights_(self) -> Floats:
        """The weight between each two cells."""
        return self._unit_weights()[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Only a pattern to restore may have missing cells.
        tags.input_tags.allow_nan = False
        return tags
