"""Multilayer and single-layer perceptrons."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from . import _cells, _native
from ._cells import Data, Floats
from ._layout import Classes, present_labels
from ._options import Options, Seed, own_words, thread_count
from ._supervised import Classifier, Regressor, Supervised, given

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"]


class _Network(Supervised):
    """A layered network, which takes weighted rows and can go on learning."""

    early_stopping: bool
    validation_fraction: float
    warm_start: bool

    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        *,
        groups: Data = None,
        times: Data = None,
    ) -> Self:
        """Trains the network. A row with no target is left out.

        Args:
            X: An array or a frame, which may have text and missing cells.
            y: The targets.
            sample_weight: What multiplies each row's error. Only the ratios matter.
            groups: Rows of one group are never split between training and testing.
            times: Dates or numbers. Testing then only looks forward.
        """
        self._require(y)
        roles = given(weight=self._row_weights(y, sample_weight), group=groups, time=times)
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return self._fit_new(X, y, roles)
        layout = self._layout
        blocks, words = layout.read(X, y, roles), self._words(layout, roles)
        with own_words(vars(self)):
            model = _native.resume(self._model, blocks, words, thread_count(self.n_jobs))
        return self._adopt(model, layout)

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, inputs × units. They are in scaled units unless `scale="none"`."""
        return [layer[:-1] for layer in self._layers()]

    @property
    def intercepts_(self) -> list[Floats]:
        """Each layer's biases, in the units of `coefs_`."""
        return [layer[-1] for layer in self._layers()]

    def _layers(self) -> list[Floats]:
        layers = self._fitted().layers()
        if layers is None:
            raise AttributeError('the model has several networks; see export(format="json")')
        return layers

    def _learn_batch(self, X: Data, y: Data, classes: Classes | None, sample_weight: Data) -> Self:
        self._require(y)
        if self.__sklearn_is_fitted__():
            layout = self._layout
        else:
            layout = self._new_layout(_cells.checked(X)).with_targets(y, classes)
        return self._learn(layout, X, y, given(weight=self._row_weights(y, sample_weight)))

    def _row_weights(self, y: Data, sample_weight: Data) -> Data:
        if sample_weight is None or _cells.is_dask(sample_weight):
            return sample_weight
        weights = np.asarray(sample_weight, dtype=np.float64)
        if not weights.any():
            raise ValueError("sample_weight must have a weight that is not zero")
        # A single number weighs all rows alike.
        return weights if weights.ndim else None

    def _options(self) -> Options:
        options = super()._options()
        if self.early_stopping:
            options["validation"] = self.validation_fraction
        else:
            options["patience"] = None
        return options


class _NetworkClassifier(Classifier, _Network):
    class_weight: ClassWeight | None

    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """Learns from one more batch of rows. The first batch settles the scaling.

        The first call needs all the `classes` that any batch will have.
        """
        if self.class_weight == "balanced":
            raise ValueError('one batch cannot tell class_weight="balanced"; give a dict')
        declared = None if classes is None else Classes.among(classes)
        if not self.__sklearn_is_fitted__():
            if declared is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
        elif declared is not None and not np.array_equal(declared.labels, self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        return self._learn_batch(X, y, declared, sample_weight)

    def _row_weights(self, y: Data, sample_weight: Data) -> Data:
        weights = super()._row_weights(y, sample_weight)
        if self.class_weight is None:
            return weights
        if _cells.is_dask(y):
            raise ValueError("class_weight does not apply on a cluster; give sample_weight")
        labels, present = present_labels(y)
        by_class = np.zeros(len(present))
        by_class[present] = compute_sample_weight(self.class_weight, labels)
        return by_class if weights is None else by_class * weights


class _Multilayer(_Network):
    _takes_dask = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] | None = None,
        activation: str | None = None,
        *,
        output_activation: str | None = None,
        solver: str | None = None,
        alpha: float | str | None = None,
        max_iter: int | None = None,
        goal: float | None = None,
        loss: str | None = None,
        batch_size: int | None = None,
        learning_rate_init: float | Sequence[float] | None = None,
        learning_rate: str | None = None,
        momentum: float | None = None,
        guard: float | None = None,
        dropout: float | None = None,
        learn_activation: bool = False,
        shuffle: bool | Literal["interleaved"] = True,
        scale: str | None = None,
        init: str | PathLike[str] | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        estimate_error: bool = False,
        effort: str | None = None,
        time_limit: float | None = None,
        max_weights: int | None = None,
        grow: bool = False,
        n_estimators: int | None = None,
        warm_start: bool = False,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.output_activation = output_activation
        self.solver = solver
        self.alpha = alpha
        self.max_iter = max_iter
        self.goal = goal
        self.loss = loss
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.guard = guard
        self.dropout = dropout
        self.learn_activation = learn_activation
        self.shuffle = shuffle
        self.scale = scale
        self.init = init
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.estimate_error = estimate_error
        self.effort = effort
        self.time_limit = time_limit
        self.max_weights = max_weights
        self.grow = grow
        self.n_estimators = n_estimators
        self.warm_start = warm_start
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _options(self) -> Options:
        options = super()._options()
        if options.get("hidden") == "":
            options |= {"hidden": None, "model": "perceptron"}
            options.setdefault("trainer", "lm")
        elif "hidden" not in options and not (self.grow or self.early_stopping or self._resumes()):
            # The advisor tests its designs anyway, so the estimate costs nothing.
            options["validation"] = None
        return options

    def _resumes(self) -> bool:
        return self.warm_start and self.__sklearn_is_fitted__()


class MLPRegressor(Regressor, _Multilayer):
    """A multilayer perceptron for one or more numbers. With no arguments, the advisor designs it.

    A parameter that is None gets the value that suits the data. One that does not apply to the
    solver is an error. Inputs and targets are scaled inside, so no scaler is needed.

    Args:
        hidden_layer_sizes: The units of each hidden layer. With it, `fit` makes exactly one fit.
        activation: That of the hidden units, such as "tanh" (the default), "relu" or "logistic:2".
        output_activation: That of the output units.
        solver: "lm" (Levenberg-Marquardt), "lbfgs", "adam", "rprop", or "backprop" ("sgd").
        alpha: The penalty on weights: a number or "none"; for "lm" also "bayes" (its default),
            "bayes-layers" or "bayes-inputs".
        max_iter: The most epochs.
        goal: Stop once the training rows' RMSE, or for classes their log loss, is this low.
        loss: "squared_error", "huber" or "log_loss", for solvers other than "lm".
        batch_size: The rows for each update; 0 means all.
        learning_rate_init: The rate; for "backprop" also one for each layer.
        learning_rate: Its schedule: "constant", "decay", "adaptive", "line-search" or "cosine".
        momentum: The share of the last step that "backprop" adds to the next.
        guard: With momentum, undo an epoch that multiplies the error by this or more.
        dropout: The share of hidden units that "adam" silences for each row.
        learn_activation: Learn each layer's activation parameter too.
        shuffle: False keeps the rows in order, and "interleaved" takes one of each class in turn.
        scale: "none" leaves inputs and targets as they are.
        init: "random", "zeros", or a file such as `nnbox inspect --weights` prints.
        early_stopping: Hold out `validation_fraction` of the rows, and stop when their error has
            not fallen for `n_iter_no_change` epochs.
        estimate_error: Also cross-validate, for `estimate_` and for intervals.
        effort: How much work the advisor does: "quick", "normal" or "thorough".
        time_limit: Cut the advisor short after this many seconds.
        max_weights: Ask the advisor for one network with at most this many weights.
        grow: Instead of the advisor, add hidden units until overfitting shows.
        n_estimators: Average this many networks.
        warm_start: Let `fit` go on gently from the last model.
        categorical_features: The names or positions of columns whose numbers are categories.
        random_state: The seed. None draws one from NumPy's global generator.
        n_jobs: The threads; None means all cores. The model does not depend on it.
    """

    def partial_fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Learns from one more batch of rows. The first batch settles the scaling."""
        return self._learn_batch(X, y, None, sample_weight)


class MLPClassifier(_NetworkClassifier, _Multilayer):
    """A multilayer perceptron for classes. With no arguments, the advisor designs it.

    It has the parameters of `MLPRegressor`, and one more.

    Args:
        class_weight: "balanced", or a weight for each label.
    """

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] | None = None,
        activation: str | None = None,
        *,
        output_activation: str | None = None,
        solver: str | None = None,
        alpha: float | str | None = None,
        max_iter: int | None = None,
        goal: float | None = None,
        loss: str | None = None,
        batch_size: int | None = None,
        learning_rate_init: float | Sequence[float] | None = None,
        learning_rate: str | None = None,
        momentum: float | None = None,
        guard: float | None = None,
        dropout: float | None = None,
        learn_activation: bool = False,
        shuffle: bool | Literal["interleaved"] = True,
        scale: str | None = None,
        init: str | PathLike[str] | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        estimate_error: bool = False,
        effort: str | None = None,
        time_limit: float | None = None,
        max_weights: int | None = None,
        grow: bool = False,
        n_estimators: int | None = None,
        warm_start: bool = False,
        class_weight: ClassWeight | None = None,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            hidden_layer_sizes=hidden_layer_sizes,
            activation=activation,
            output_activation=output_activation,
            solver=solver,
            alpha=alpha,
            max_iter=max_iter,
            goal=goal,
            loss=loss,
            batch_size=batch_size,
            learning_rate_init=learning_rate_init,
            learning_rate=learning_rate,
            momentum=momentum,
            guard=guard,
            dropout=dropout,
            learn_activation=learn_activation,
            shuffle=shuffle,
            scale=scale,
            init=init,
            early_stopping=early_stopping,
            validation_fraction=validation_fraction,
            n_iter_no_change=n_iter_no_change,
            estimate_error=estimate_error,
            effort=effort,
            time_limit=time_limit,
            max_weights=max_weights,
            grow=grow,
            n_estimators=n_estimators,
            warm_start=warm_start,
            categorical_features=categorical_features,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.class_weight = class_weight


class Perceptron(_NetworkClassifier):
    """A single layer of neurons for classes.

    The parameters that are not listed here are those of `MLPClassifier`.

    Args:
        solver: The rule: "perceptron" (the default), "delta" or "hebb".
        eta0: The learning rate.
        pocket: Whether the perceptron rule keeps its best weights, rather than its last.
    """

    def __init__(
        self,
        *,
        solver: str | None = None,
        output_activation: str | None = None,
        max_iter: int | None = None,
        goal: float | None = None,
        eta0: float | None = None,
        pocket: bool = True,
        shuffle: bool | Literal["interleaved"] = True,
        scale: str | None = None,
        init: str | PathLike[str] | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        estimate_error: bool = False,
        warm_start: bool = False,
        class_weight: ClassWeight | None = None,
        categorical_features: Sequence[int | str] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.output_activation = output_activation
        self.max_iter = max_iter
        self.goal = goal
        self.eta0 = eta0
        self.pocket = pocket
        self.shuffle = shuffle
        self.scale = scale
        self.init = init
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.estimate_error = estimate_error
        self.warm_start = warm_start
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _options(self) -> Options:
        options = super()._options() | {"model": "perceptron"}
        if self.solver is None and self.output_activation is None:
            options["trainer"] = "perceptron"
        if options.get("trainer") != "perceptron":
            options["pocket"] = None
        return options
