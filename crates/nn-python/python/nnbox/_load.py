"""From a model file to the estimator of its kind."""

import json
from os import PathLike
from typing import Any

from ._base import Estimator
from ._counter import CounterPropagationClassifier, CounterPropagationRegressor
from ._layout import Layout
from ._native import Model
from ._networks import MLPClassifier, MLPRegressor, Perceptron
from ._unsupervised import SOM, HebbianPCA, Hopfield


def load(path: str | PathLike[str]) -> Any:  # noqa: ANN401 (only the file tells the class)
    """The fitted estimator in a file that `save` or the command line wrote.

    A file holds no parameters, so the estimator has the defaults, and the size of its network.
    Unlike a pickle, a model file holds no code.
    """
    model = Model.load(path)
    estimator = _unfitted(model)
    return estimator._adopt(model, Layout.of_file(type(estimator).__name__, model))


def _unfitted(model: Model) -> Estimator:
    info, classifies = json.loads(model.json()), model.classes() is not None
    match info["model"]:
        case "map":
            return SOM(model.units()[0])
        case "hebb":
            return HebbianPCA(len(model.unit_weights()[1]))
        case "hopfield":
            return Hopfield()
        case "cpn":
            counter = CounterPropagationClassifier if classifies else CounterPropagationRegressor
            return counter(model.units()[0])
        case "perceptron" if classifies:
            return Perceptron()
    first, *others = info["networks"]
    hidden = None if others else tuple(layer["units"] for layer in first["layers"][:-1])
    return MLPClassifier(hidden) if classifies else MLPRegressor(hidden)
