"""Parameters as the command line's options, and its messages in terms of the parameters."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

Seed: TypeAlias = int | np.random.RandomState | None
#: Each option's value: None or False leaves it out, and True gives it alone.
Options: TypeAlias = dict[str, object]

_RENAMED = {
    "alpha": "regularize",
    "batch_size": "batch",
    "eta0": "rate",
    "hidden_layer_sizes": "hidden",
    "learning_rate": "schedule",
    "learning_rate_init": "rate",
    "loss": "error",
    "max_iter": "epochs",
    "metric": "distance",
    "n_clusters": "clusters",
    "n_components": "components",
    "n_estimators": "ensemble",
    "n_iter_no_change": "patience",
    "n_neighbors": "neighbours",
    "shuffle": "order",
    "solver": "trainer",
}
_ALIKE = """activation centre conscience dropout effort form goal grid grow guard init
    learn_activation max_weights mode momentum neighbourhood output_activation pocket radius rule
    scale symbols time_limit topology toroidal until_stable"""
#: The option that each parameter stands for.
_OPTION = _RENAMED | {name: name.replace("_", "-") for name in _ALIKE.split()}
#: What messages call the options that no parameter stands for directly.
_SPOKEN = {
    "categorical": "categorical_features",
    "class-weights": "class_weight",
    "format": "format",
    "group": "groups",
    "interval": "level",
    "label": "labels",
    "precision": "precision",
    "prefix": "prefix",
    "seed": "random_state",
    "time": "times",
    "validation": "early_stopping",
}
_PHRASES = {
    "the data, line ": "the data, row ",
    "list it in --missing, or": "make it NaN, or",
    "or list it in --missing": "or make it NaN",
    "without --validation 0": "with estimate_error=True",
}
#: The command line's words for scikit-learn's values.
_WORDS: dict[str, dict[object, str | None]] = {
    "activation": {"identity": "linear"},
    "error": {"squared_error": "squared", "log_loss": "cross-entropy"},
    "order": {True: None, False: "given"},
    "trainer": {"sgd": "backprop"},
}


def options_of(parameters: Mapping[str, Any], separators: Mapping[str, str]) -> Options:
    """The options for an estimator's attributes. `separators` join what is no plain list."""
    options: Options = {}
    for name, value in parameters.items():
        if (option := _OPTION.get(name)) is None or value is None:
            continue
        if isinstance(value, list | tuple | np.ndarray):
            value = separators.get(name, ",").join(map(str, value))
        elif isinstance(value, str | bool):
            value = _WORDS.get(option, {}).get(value, value)
        options[option] = value
    state = parameters.get("random_state", 0)
    is_seed = isinstance(state, Integral)
    options["seed"] = state if is_seed else check_random_state(state).randint(2**31 - 1)
    return options


def words(options: Options) -> list[str]:
    return [
        f"--{option}" if isinstance(value, bool | np.bool_) else f"--{option}={value}"
        for option, value in options.items()
        if value is not None and value is not False and value is not np.False_
    ]


def thread_count(n_jobs: int | None) -> int:
    """The threads to use, where 0 stands for all cores. -2 leaves one core free, as in joblib."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, got {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + int(n_jobs), 1)


def reworded(text: str, parameters: Mapping[str, object]) -> str:
    """`text` with the names of `parameters` for options, and no hint that Python cannot follow."""
    spoken = _SPOKEN | {_OPTION[name]: name for name in parameters if name in _OPTION}
    for phrase, ours in _PHRASES.items():
        text = text.replace(phrase, ours)
    text = re.sub(r"--([a-z-]+)(?: <[^>]*>)?", lambda flag: spoken.get(flag[1], flag[0]), text)
    return re.sub(r"\nhint: .*--.*", "", text)


@contextmanager
def own_words(parameters: Mapping[str, object]) -> Iterator[None]:
    """Has a ValueError from the native module speak of `parameters`."""
    try:
        yield
    except ValueError as error:
        if type(error) is ValueError:
            error.args = (reworded(str(error), parameters),)
        raise
