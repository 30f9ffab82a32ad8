"""From arrays, series and frames to the blocks of columns that the native module reads."""

import contextlib
import datetime
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Floats: TypeAlias = NDArray[np.float64]
#: An array, a list, a pandas or polars object, or a Dask collection.
Data: TypeAlias = Any

FLOAT_TYPES = (np.dtype(np.float64), np.dtype(np.float32))
_TEXT_TYPES = (str, bytes, bool, np.bool_, datetime.date, datetime.time)


class Numbers(NamedTuple):
    """Rows × columns of numbers, with NaN for a missing cell."""

    names: list[str]
    cells: NDArray[Any]
    categorical: bool = False


class Text(NamedTuple):
    """A column of positions in `labels`, with -1 for a missing cell."""

    name: str
    codes: NDArray[np.int32]
    labels: list[str]
    categorical: bool = False


Block: TypeAlias = Numbers | Text


def is_frame(data: Data) -> bool:
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def is_pandas(data: Data) -> bool:
    return hasattr(data, "iloc")


def is_dask(data: Data) -> bool:
    return hasattr(data, "npartitions") and hasattr(data, "to_delayed")


def column_names(data: Data) -> list[str] | None:
    """The names of a frame's columns. As in scikit-learn, numbers alone are no names."""
    if not is_frame(data) or not any(isinstance(name, str) for name in data.columns):
        return None
    names = [str(name) for name in data.columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"the frame has several columns named {twice!r}")
    return names


def checked(X: Data, least_rows: int = 1) -> Data:
    """`X` as a frame or a 2-D array, which has a column and at least `least_rows`."""
    if is_dask(X):
        raise TypeError("this does not take Dask collections; call .compute() on it first")
    if is_frame(X):
        if X.shape[0] < least_rows or X.shape[1] == 0:
            raise ValueError(f"X has {X.shape[0]} sample(s) of {X.shape[1]} feature(s): too few")
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in FLOAT_TYPES and min(X.shape) > 1:
        return X
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "fiub" else object), np.nan)
    elif isinstance(X, list | tuple | np.matrix):
        cells = np.asarray(X)
        # NumPy would spell out the numbers and NaN that stand beside text.
        X = np.array(X, dtype=object) if cells.dtype.kind in "US" else cells
    return check_array(
        X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X"
    )


def hold_numbers(X: Data) -> list[bool]:
    """For each column of a checked `X`, whether its type is one of NumPy's plain numbers."""
    if not is_frame(X):
        return [X.dtype.kind in "fiu"] * int(X.shape[1])
    if is_pandas(X):
        return [isinstance(own, np.dtype) and own.kind in "fiu" for own in X.dtypes]
    return [own.is_float() or own.is_integer() for own in X.dtypes]


def numbers_in(X: Data, start: int, end: int) -> NDArray[Any]:
    """Some neighbouring columns of numbers, as one array of floats."""
    part = X.iloc[:, start:end] if is_pandas(X) else X[:, start:end]
    return floats(part.to_numpy() if is_frame(X) else part)


def floats(cells: NDArray[Any]) -> NDArray[Any]:
    """`cells` in a type and alignment that Rust can read, without a copy if they have those."""
    if cells.dtype in FLOAT_TYPES and cells.flags.aligned:
        return cells
    return cells.astype(np.float64)


def column_at(X: Data, at: int) -> Data:
    if is_pandas(X):
        return X.iloc[:, at]
    return X[X.columns[at]] if is_frame(X) else X[:, at]


def is_missing(cells: NDArray[Any]) -> NDArray[np.bool_]:
    # Without pandas, its own markers cannot occur.
    if pandas := sys.modules.get("pandas"):
        return np.asarray(pandas.isna(cells))
    return np.asarray((cells != cells) | (cells == None))  # noqa: E711


def read_column(name: str, column: Data) -> Block:
    """One column as numbers or as text. Booleans, dates and times are text, as in a CSV file."""
    if is_pandas(column) and not isinstance(column.dtype, np.dtype):
        if column.dtype.name == "category":
            categories = list(column.cat.categories)
            return _text(name, column.cat.codes.to_numpy(), categories)._replace(categorical=True)
        if column.dtype.kind in "fiu":
            return Numbers([name], column.to_numpy(np.float64, na_value=np.nan)[:, None])
        if column.dtype.name in ("str", "string", "boolean"):
            return _text(name, *column.factorize())
    cells = np.asarray(column)
    if cells.ndim != 1:
        raise ValueError(f"{name} must have one value for each row, but has shape {cells.shape}")
    match cells.dtype.kind:
        case "f" | "i" | "u":
            return Numbers([name], floats(cells)[:, None])
        case "c":
            raise ValueError(f"Complex data not supported, in the column {name!r}")
        case "m":
            return Numbers([name], (cells / np.timedelta64(1, "s"))[:, None])
        case "b":
            return _text(name, cells, [False, True])
        case "M":
            cells = cells.astype("datetime64[us]")
    return _read_objects(name, cells.astype(object))


def _read_objects(name: str, cells: NDArray[Any]) -> Block:
    present = ~is_missing(cells)
    if not any(issubclass(kind, _TEXT_TYPES) for kind in set(map(type, cells[present]))):
        return Numbers([name], np.where(present, cells, np.nan).astype(np.float64)[:, None])
    seen: dict[object, int] = {}
    codes = np.full(len(cells), -1)
    codes[present] = [seen.setdefault(cell, len(seen)) for cell in cells[present]]
    return _text(name, codes, list(seen))


def _text(name: str, codes: NDArray[Any], values: Data) -> Text:
    labels = [value.decode() if isinstance(value, bytes) else str(value) for value in values]
    codes = codes.astype(np.int32)
    if "" in labels:
        codes[codes == labels.index("")] = -1
    return Text(name, codes, labels)


def without(block: Block, words: Sequence[str]) -> Block:
    """`block` with a missing cell in place of each of `words`, such as "-999"."""
    if isinstance(block, Text):
        marked = [code for code, label in enumerate(block.labels) if label.strip() in words]
        return block._replace(codes=np.where(np.isin(block.codes, marked), -1, block.codes))
    numbers = []
    for word in words:
        with contextlib.suppress(ValueError):
            numbers.append(float(word))
    is_marked = np.isin(block.cells, np.array(numbers, block.cells.dtype))
    return block._replace(cells=np.where(is_marked, np.nan, block.cells))


def as_input(block: Block, categories: list[str] | None) -> Block:
    """A column for an input with these `categories`, or of numbers: True is 1, and 1 is True."""
    if isinstance(block, Text):
        if categories is None and set(block.labels) <= {"False", "True"}:
            return block._replace(labels=[str(int(label == "True")) for label in block.labels])
    elif categories is not None and {label.lower() for label in categories} <= {"false", "true"}:
        cells = block.cells[:, 0]
        codes = np.select([cells == 0, cells == 1, np.isnan(cells)], [0, 1, -1], 2)
        return _text(block.names[0], codes, [False, True, "neither"])
    return block
