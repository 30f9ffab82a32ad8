"""What every estimator has: a native model, its layout, files, exports and reports."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from . import _cells, _native
from ._cells import FLOAT_TYPES, Data, Floats, Numbers
from ._layout import Layout, reserved_name
from ._options import Options, options_of, own_words, reworded, thread_count, words
from ._report import Report


class Estimator(BaseEstimator):
    """The base of nnbox's estimators.

    Attributes:
        n_features_in_: The number of columns in `X`.
        feature_names_in_: Their names, if `X` had any.
    """

    #: The command line's name for the job.
    _job: ClassVar[str]
    _takes_dask: ClassVar[bool] = False
    #: What joins the items of a parameter, where that is no comma.
    _separators: ClassVar[Mapping[str, str]] = {"grid": "x"}

    n_jobs: int | None
    _model: _native.Model
    _layout: Layout

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which `nnbox.load` and the command line read."""
        self._fitted().save(path)

    def summary(self) -> str:
        """What the model is, how it was trained and how good it is, in words."""
        return reworded(self._fitted().summary(), vars(self))

    @property
    def info_(self) -> dict[str, Any]:
        """The facts of the summary, as `nnbox inspect --json` prints them."""
        return dict(json.loads(self._fitted().json()))

    @property
    def n_iter_(self) -> int:
        """The epochs that were run."""
        return int(self.info_["epochs"])

    @property
    def loss_curve_(self) -> list[float]:
        """The training error after each epoch. Of many epochs, a few hundred are kept."""
        return self._fitted().errors()

    def predict_columns(self, X: Data, *, level: float | None = None) -> dict[str, NDArray[Any]]:
        """The columns that `nnbox predict` writes, ready for `pandas.DataFrame`.

        Among them are the flags for rows that training does not cover. With `level`, a regressor
        adds intervals.
        """
        model, blocks = self._fitted(), self._layout.read(X)
        with own_words(vars(self)):
            columns = model.predict(blocks, level, thread_count(self.n_jobs))
        return {
            name: cells if labels is None else np.array([*labels, None], dtype=object)[cells]
            for name, cells, labels in columns
        }

    def evaluate(self, X: Data, y: Data = None) -> dict[str, Any]:
        """The model's scores on these rows, as `nnbox evaluate --json` prints them."""
        with own_words(vars(self)):
            scores = self._fitted().evaluate(self._scored(X, y), thread_count(self.n_jobs))
        return dict(json.loads(scores))

    def report(self, X: Data, y: Data = None) -> Report:
        """A page of pictures of the model on these rows, which a notebook shows inline."""
        with own_words(vars(self)):
            return Report(self._fitted().report(self._scored(X, y), thread_count(self.n_jobs)))

    def export(
        self,
        path: str | PathLike[str] | None = None,
        *,
        format: Literal["c", "onnx", "xlsx", "formula", "json"] | None = None,
        precision: Literal["double", "float"] | None = None,
        prefix: str | None = None,
    ) -> str | bytes:
        """The model in another format: bytes for ONNX and workbooks, and otherwise text.

        Args:
            path: A file to write it to as well.
            format: By default, the one that the extension of `path` stands for.
            precision: The numbers that C or ONNX computes in.
            prefix: The start of every name in C.
        """
        with own_words(vars(self)):
            content, is_binary = self._fitted().export(path, format, precision, prefix)
        return content if is_binary else content.decode()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> _native.Model:
        try:
            return self._model
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet: call fit first") from None

    def _scored(self, X: Data, y: Data) -> list[_cells.Block]:
        layout = self._layout
        if layout.targets and y is None:
            if not set(layout.targets) <= set(_cells.column_names(X) or ()):
                raise ValueError(f"give y, or a frame that has {', '.join(layout.targets)}")
            y = X[layout.targets[0] if layout.classes else layout.targets]
        return layout.read(X, y if layout.targets else None)

    def _options(self) -> Options:
        return options_of(vars(self), self._separators)

    def _new_layout(self, X: Data) -> Layout:
        return Layout.of(type(self).__name__, X, getattr(self, "categorical_features", None))

    def _checked(self, X: Data, least_rows: int = 1) -> Data:
        if not (self._takes_dask and _cells.is_dask(X)):
            return _cells.checked(X, least_rows)
        if X.ndim != 2:
            raise ValueError(f"X must have 2 dimensions, not {X.ndim}")
        return X

    def _words(self, layout: Layout, roles: Mapping[str, Data], **changes: object) -> list[str]:
        """The options of a job on the table that `layout` reads."""
        options = self._options() | {role: reserved_name(role) for role in roles}
        options["match-case"] = True
        options["target"] = ",".join(layout.targets) or None
        # Every column of an array is meant as an input, whatever its numbers look like.
        options["inputs"] = None if layout.is_named else f"1:{len(layout.names)}"
        return words(options | changes)

    def _fit(self, layout: Layout, X: Data, y: Data, roles: Mapping[str, Data]) -> Self:
        given, threads = self._words(layout, roles), thread_count(self.n_jobs)
        with own_words(vars(self)):
            if _cells.is_dask(X):
                from . import _dask

                model = _dask.fit(self._job, layout, (X, y, roles), given, threads)
            else:
                model = _native.fit(self._job, layout.read(X, y, roles), given, threads)
        return self._adopt(model, layout)

    def _learn(self, layout: Layout, X: Data, y: Data, roles: Mapping[str, Data]) -> Self:
        """Learns from one more batch of rows."""
        batches = getattr(self, "_batches", None) or _native.Batches()
        earlier, blocks = getattr(self, "_model", None), layout.read(X, y, roles)
        with own_words(vars(self)):
            given = self._words(layout, roles)
            model = batches.learn(self._job, earlier, blocks, given, thread_count(self.n_jobs))
        self._adopt(model, layout)
        self._batches: _native.Batches | None = batches
        return self

    def _adopt(self, model: _native.Model, layout: Layout) -> Self:
        self._model, self._batches = model, None
        self._layout = replace(layout, inputs=dict(model.inputs()))
        self.n_features_in_ = len(layout.names)
        if layout.is_named:
            self.feature_names_in_ = np.array(layout.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self._columns = None if layout.missing_words else self._columns_among(layout.names)
        return self

    def _columns_among(self, names: list[str]) -> list[int] | None:
        """Where the inputs stand among `names`, if they are all there and all numbers."""
        position, inputs = {name: at for at, name in enumerate(names)}, self._layout.inputs
        if any(inputs.values()) or not inputs.keys() <= position.keys():
            return None
        return [position[name] for name in inputs]

    def _array_outputs(self, X: Data, as_winners: bool = False) -> NDArray[Any] | None:
        """The model's outputs, if it can take `X` as one array of numbers, without a table."""
        model, cells, columns = self._fitted(), X, self._columns
        if not (
            type(X) is np.ndarray
            and X.shape[1:] == (self.n_features_in_,)
            and X.dtype in FLOAT_TYPES
            and X.flags.aligned
            and len(X) > 0
        ):
            match self._layout.read(X) if columns is not None else None:
                case [Numbers(names, cells, _)]:
                    columns = self._columns_among(names)
                case _:
                    columns = None
        if columns is None:
            return None
        cells = cells if cells.flags.forc else np.ascontiguousarray(cells)
        return model.array_outputs(cells, columns, as_winners, thread_count(self.n_jobs))

    def _lazily(
        self,
        method: Callable[[Data], NDArray[Any]],
        X: Data,
        dtype: DTypeLike,
        width: int | None = None,
    ) -> Data:
        """A Dask array of what `method` answers for each partition of `X`."""
        from . import _dask

        return _dask.apply(method, X, np.dtype(dtype), width)


class UnitWeights(Estimator):
    """An estimator with one layer of units that all see the same inputs."""

    @property
    def weight_names_(self) -> list[str]:
        """The name of each column of the weights. A column of text has one for each label."""
        return self._unit_weights()[0]

    def _unit_weights(self) -> tuple[list[str], Floats]:
        columns, weights = self._fitted().unit_weights()
        position = {name: at for at, name in enumerate(self._layout.names)}
        kept = [at for at, (source, _) in enumerate(columns) if source in position]
        kept.sort(key=lambda at: position[columns[at][0]])
        return [columns[at][1] for at in kept], weights[:, kept]


class KohonenLayer(UnitWeights):
    """An estimator whose units lie on a grid. Unit `i` is in row `i // columns`."""

    @property
    def weights_(self) -> Floats:
        """A row for each unit, in the inputs' own units."""
        return self._unit_weights()[1]

    @property
    def grid_(self) -> tuple[int, int]:
        """The rows and columns of units."""
        return self._fitted().units()[0]

    @property
    def hits_(self) -> NDArray[np.int64]:
        """The training rows that each unit wins, in the shape of the grid."""
        shape, hits, _ = self._fitted().units()
        return hits.astype(np.int64).reshape(shape)

    @property
    def u_matrix_(self) -> Floats:
        """Each unit's mean distance from its neighbours, in the shape of the grid."""
        shape, _, distances = self._fitted().units()
        return distances.reshape(shape)
