"""Tables of four shapes, with categories and missing cells, on which every job is timed."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from .harness import Array, numbered

#: Rows, numeric inputs and classes.
SHAPES = {
    "small": (300, 6, 3),
    "tall": (1_000_000, 12, 2),
    "wide": (2_000, 2_000, 4),
    "many-class": (30_000, 24, 100),
}
CATEGORIES = {"site": 5, "operator": 12}
MISSING_SHARE = 0.02


@dataclass
class Table:
    """The inputs as a user has them, a number to predict, and a class."""

    name: str
    inputs: pl.DataFrame
    number: Array
    label: pl.Series

    def __str__(self) -> str:
        return f"{self.name}, {self.inputs.height:,} × {self.inputs.width:,}"

    def whole(self) -> pl.DataFrame:
        """The inputs, then the targets as `y` and `class`."""
        return self.inputs.with_columns(pl.Series("y", self.number), self.label.alias("class"))

    def encoded(self) -> Array:
        """The inputs as a peer needs them: filled, standardised and one-hot, in f32."""
        numbers = self.inputs.drop(*CATEGORIES).to_numpy()
        numbers = np.nan_to_num((numbers - np.nanmean(numbers, 0)) / np.nanstd(numbers, 0))
        flags = self.inputs.select(*CATEGORIES).to_dummies().to_numpy()
        return np.ascontiguousarray(np.hstack([numbers, flags]), np.float32)


@cache
def table(name: str, seed: int = 0) -> Table:
    """Inputs that mix a few hidden causes, and targets that are smooth functions of the causes."""
    rows, columns, classes = SHAPES[name]
    rng = np.random.default_rng(seed)
    causes = rng.normal(size=(rows, 6))
    numbers = causes @ rng.normal(size=(6, columns)) + rng.normal(0, 0.3, (rows, columns))
    numbers = (numbers * rng.uniform(1, 50, columns) + rng.uniform(-100, 100, columns)).round(3)
    # Every third column has gaps.
    gappy = numbers[:, ::3]
    gappy[rng.random(gappy.shape) < MISSING_SHARE] = np.nan

    codes = {column: rng.integers(count, size=rows) for column, count in CATEGORIES.items()}
    words = {column: np.char.add(f"{column} ", code.astype(str)) for column, code in codes.items()}
    inputs = pl.DataFrame(numbered("x", numbers) | words, nan_to_null=True)

    effects = sum(rng.normal(0, 0.3, CATEGORIES[column])[code] for column, code in codes.items())
    units = np.tanh(causes @ rng.normal(0, 0.6, (6, 16)) + np.reshape(effects, (-1, 1)))
    number = units @ rng.normal(size=16) + rng.normal(0, 0.1, rows)
    scores = units @ rng.normal(size=(16, classes)) + rng.gumbel(0, 0.3, (rows, classes))
    label = pl.Series(np.char.add("kind ", scores.argmax(1).astype(str)))
    return Table(name, inputs, number.round(4), label)
