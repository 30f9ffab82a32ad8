"""Fast, accurate neural networks for tables, as scikit-learn estimators.

>>> from nnbox import MLPRegressor
>>> loads = [[load] for load in range(40)]
>>> model = MLPRegressor(hidden_layer_sizes=2).fit(loads, [3 * x + 500 for (x,) in loads])
>>> model.predict([[20.5]]).round(1)
array([561.5])
"""

from ._base import Estimator
from ._counter import CounterPropagationClassifier, CounterPropagationRegressor
from ._decision import Decision, minimax
from ._load import load
from ._native import VERSION
from ._networks import MLPClassifier, MLPRegressor, Perceptron
from ._report import Report
from ._unsupervised import SOM, HebbianPCA, Hopfield

__version__ = VERSION

__all__ = [
    "SOM",
    "CounterPropagationClassifier",
    "CounterPropagationRegressor",
    "Decision",
    "Estimator",
    "HebbianPCA",
    "Hopfield",
    "MLPClassifier",
    "MLPRegressor",
    "Perceptron",
    "Report",
    "load",
    "minimax",
]
