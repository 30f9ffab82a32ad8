"""Training on Dask collections. Each partition stays on its worker, and only sums come back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dask.array
import numpy as np
from dask.base import compute, persist
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from . import _cells, _native
from ._cells import Block, Data
from ._layout import Classes, Layout, reserved_name

#: The answers that one task adds up, and so the most that reach the client for a request.
FAN_IN = 8


@contextmanager
def _in_partition(index: int) -> Iterator[None]:
    """Adds the partition to a message, whose rows count from that partition's first."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in partition {index}: {error}") from None


class Rows:
    """One partition on a worker. If the worker dies, Dask makes it again on another."""

    def __init__(self, index: int, blocks: list[Block]) -> None:
        self._index, self._blocks = index, blocks
        self._encoded: _native.Partition | None = None

    def survey(self, target: str | None, weight: str | None) -> bytes:
        with _in_partition(self._index):
            return _native.survey(self._blocks, target, weight)

    def answer(self, survey: bytes, request: bytes) -> bytes:
        if self._encoded is None:
            with _in_partition(self._index):
                self._encoded = _native.Partition(self._blocks, survey)
        return self._encoded.answer(request)

    def __reduce__(self) -> tuple[type["Rows"], tuple[int, list[Block]]]:
        return Rows, (self._index, self._blocks)

    def __sizeof__(self) -> int:
        # By this the scheduler sends each request to the rows, and not the rows to the request.
        return 2 * sum(block[1].nbytes for block in self._blocks)


def fit(
    job: str,
    layout: Layout,
    data: tuple[Data, Data, Mapping[str, Data]],
    words: list[str],
    threads: int,
) -> _native.Model:
    """Trains on `data`: the inputs, the targets, and the columns with other roles."""
    X, y, roles = data
    pieces = _partitions(X)
    targets = [None] * len(pieces) if y is None else _aligned("y", y, X)
    others = {role: _aligned(role, column, X) for role, column in roles.items()}
    # Dask would look inside a plain argument for further tasks.
    shared = delayed(layout, traverse=False)
    partitions = persist(
        *(
            delayed(_read)(
                at, shared, piece, targets[at], {role: others[role][at] for role in others}
            )
            for at, piece in enumerate(pieces)
        )
    )
    target = ",".join(layout.targets) or None
    weight = reserved_name("weight") if "weight" in roles else None
    survey = _total([delayed(Rows.survey)(rows, target, weight) for rows in partitions])
    (kept_survey,) = persist(delayed(survey))

    def ask(request: bytes) -> bytes:
        sent = delayed(request)
        return _total([delayed(Rows.answer)(rows, kept_survey, sent) for rows in partitions])

    return _native.fit_cluster(job, survey, ask, words, threads)


def _read(index: int, layout: Layout, X: Data, y: Data, roles: Mapping[str, Data]) -> Rows:
    with _in_partition(index):
        return Rows(index, layout.read(X, y, roles, least_rows=0))


def _total(answers: list[Delayed]) -> bytes:
    """Adds along a tree that the partitions alone fix, so the sum is the same on any workers."""
    while len(answers) > FAN_IN:
        starts = range(0, len(answers), FAN_IN)
        answers = [delayed(_merge)(answers[start : start + FAN_IN]) for start in starts]
    return _merge(list(compute(*answers)))


def _merge(answers: list[bytes]) -> bytes:
    return _native.merge(answers)


def _partitions(data: Data) -> list[Delayed]:
    """The blocks of whole rows."""
    if not isinstance(data, dask.array.Array):
        return list(data.to_delayed())
    if data.ndim == 2:
        data = data.rechunk({1: -1})
    return list(data.to_delayed().ravel())


def _aligned(name: str, column: Data, X: Data) -> list[Delayed]:
    """The blocks of `column` that go with the partitions of `X`."""
    if isinstance(X, dask.array.Array) and not np.isnan(X.shape[0]):
        if not _cells.is_dask(column):
            column = dask.array.from_array(np.asarray(column), chunks=-1)
        if isinstance(column, dask.array.Array) and not np.isnan(column.shape[0]):
            if column.shape[0] != X.shape[0]:
                raise ValueError(f"X has {X.shape[0]} rows, but {name} has {column.shape[0]}")
            column = column.rechunk({0: X.chunks[0]})
    pieces = _partitions(column) if _cells.is_dask(column) else []
    if len(pieces) != len(_partitions(X)):
        raise ValueError(f"{name} must be a Dask collection with the same partitions as X")
    return pieces


def distinct_labels(y: Data) -> NDArray[Any]:
    """The labels that occur in each partition, one partition after another."""
    found = compute(*(delayed(_distinct)(piece) for piece in _partitions(y)))
    return np.concatenate([labels for labels in found if len(labels)] or [[]])


def _distinct(y: Data) -> NDArray[Any]:
    return Classes.among(y).labels


def apply(
    method: Callable[[Data], NDArray[Any]], X: Data, dtype: np.dtype[Any], width: int | None
) -> Data:
    """A Dask array of `method`'s answers, which have `width` columns or else one dimension."""
    pieces, rest = _partitions(X), () if width is None else (width,)
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(pieces)
    shared, nothing = delayed(method, traverse=False), np.empty((0, *rest), dtype)
    blocks = [
        dask.array.from_delayed(delayed(_answer)(shared, piece, nothing), (rows, *rest), dtype)
        for piece, rows in zip(pieces, lengths, strict=True)
    ]
    return dask.array.concatenate(blocks)


def _answer(method: Callable[[Data], NDArray[Any]], X: Data, nothing: NDArray[Any]) -> NDArray[Any]:
    return method(X) if len(X) else nothing
