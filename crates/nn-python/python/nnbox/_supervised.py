"""What regressors and classifiers have in common, whatever their network."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from . import _cells, _native
from ._base import Estimator
from ._cells import Data, Floats
from ._layout import Classes, Layout
from ._options import Options, own_words


def given(**roles: Data) -> dict[str, Data]:
    """Those of the columns with other roles than input and target that are not None."""
    return {role: column for role, column in roles.items() if column is not None}


class Supervised(Estimator):
    """An estimator with targets."""

    _job = "train"

    estimate_error: bool

    @property
    def estimate_(self) -> dict[str, Any] | None:
        """The scores on held-out rows, if the advisor ran or `estimate_error` was set."""
        estimate: dict[str, Any] | None = self.info_["estimate"]
        return estimate

    def _options(self) -> Options:
        return super()._options() | {"validation": None if self.estimate_error else 0}

    def _classes_in(self, y: Data) -> Classes | None:
        return None

    def _fit_new(self, X: Data, y: Data, roles: Mapping[str, Data]) -> Self:
        X = self._checked(X, least_rows=2)
        self._require(y)
        return self._fit(self._new_layout(X).with_targets(y, self._classes_in(y)), X, y, roles)

    def _require(self, y: Data) -> None:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")

    def _outputs(self, X: Data, as_winners: bool = False) -> NDArray[Any]:
        """Rows × the model's outputs: its estimates, or the probabilities of its classes.

        With `as_winners`, the answer may be just the position of each row's likeliest class.
        """
        outputs = self._array_outputs(X, as_winners)
        if outputs is not None:
            return outputs
        answers, classes = list(self.predict_columns(X).values()), self._layout.classes
        wanted = slice(1, 1 + len(classes.texts)) if classes else slice(len(self._layout.targets))
        return np.column_stack(answers[wanted])


class Regressor(RegressorMixin, Supervised):
    """An estimator of one or more numbers."""

    def predict(self, X: Data) -> Floats:
        """An estimate for each row, or with several targets a row of them.

        For a Dask collection, the answer is a Dask array.
        """
        if type(X) is not np.ndarray and _cells.is_dask(X):
            count = len(self._fitted().targets())
            lazy: Floats = self._lazily(self.predict, X, np.float64, count if count > 1 else None)
            return lazy
        return _flattened(self._outputs(X))

    def predict_interval(self, X: Data, level: float = 0.9) -> tuple[Floats, Floats]:
        """The lower and upper ends of intervals that hold the share `level` of true values.

        They come from errors on held-out rows, so the model needs an estimate of its error.
        """
        with own_words(vars(self)):
            low, high = self._fitted().interval(self._outputs(X), level)
        return _flattened(low), _flattened(high)

    def _options(self) -> Options:
        return super()._options() | {"task": "regress"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _flattened(columns: Floats) -> Floats:
    return columns.ravel() if columns.shape[1] == 1 else columns


class Classifier(ClassifierMixin, Supervised):
    """An estimator of classes.

    Attributes:
        classes_: The labels in their own type, sorted. The probabilities are in this order.
    """

    def predict(self, X: Data) -> NDArray[Any]:
        """The likeliest class of each row. For a Dask collection, the answer is a Dask array."""
        self._fitted()
        if type(X) is not np.ndarray and _cells.is_dask(X):
            lazy: NDArray[Any] = self._lazily(self.predict, X, self.classes_.dtype)
            return lazy
        # A tie goes to the first of `classes_`, which the model may have in another order.
        chosen = self._outputs(X, as_winners=True) if self._order is None else self.predict_proba(X)
        positions: NDArray[Any] = chosen if chosen.ndim == 1 else chosen.argmax(1)
        return self.classes_.take(positions)

    def predict_proba(self, X: Data) -> Floats:
        """Rows × classes of probabilities. For a Dask collection, the answer is a Dask array."""
        if type(X) is not np.ndarray and _cells.is_dask(X):
            count = len(self._fitted().classes() or ())
            lazy: Floats = self._lazily(self.predict_proba, X, np.float64, count)
            return lazy
        outputs = self._outputs(X)
        return outputs if self._order is None else outputs[:, self._order]

    def _options(self) -> Options:
        return super()._options() | {"task": "classify"}

    def _classes_in(self, y: Data) -> Classes:
        if not _cells.is_dask(y):
            return Classes.among(y)
        from . import _dask

        return Classes.among(_dask.distinct_labels(y))

    def _adopt(self, model: _native.Model, layout: Layout) -> Self:
        super()._adopt(model, layout)
        assert layout.classes is not None
        # The model sorts its labels' text by value, where NumPy would put "10" before "9".
        position = {text: at for at, text in enumerate(model.classes() or ())}
        order = [position[text] for text in layout.classes.texts]
        self._order = None if order == sorted(order) else order
        self.classes_: NDArray[Any] = layout.classes.labels
        return self
