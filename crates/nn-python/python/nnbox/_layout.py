"""Which of the user's columns are which of a model's."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _cells
from ._cells import Block, Data, Numbers, Text
from ._native import Model


def numbered(count: int) -> list[str]:
    """The names that the command line gives to the columns of a table without a header."""
    return [str(number) for number in range(1, count + 1)]


def reserved_name(role: str) -> str:
    """The name of the column that holds the weights, groups, times or labels of the rows."""
    return f"({role})"


def present_labels(y: Data) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The labels that are not missing, in their own type, and which rows have one."""
    if _cells.is_pandas(y) and y.ndim == 1:
        # NumPy would make floats of whole numbers that stand beside missing cells.
        labels, present = np.asarray(y.dropna()), y.notna().to_numpy()
    else:
        cells = column_or_1d(np.array(y, dtype=object) if isinstance(y, list) else y, warn=True)
        present = ~_cells.is_missing(cells)
        labels = cells[present]
    if labels.dtype == object and (isinstance(y, list) or not any(map(_is_text, labels))):
        labels = np.array(labels.tolist())
    return labels, present


def _distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """Each label once, in order. Objects are slow to compare, so they are hashed first."""
    return np.unique(np.array(list(set(labels)), object) if labels.dtype == object else labels)


def _is_text(label: object) -> bool:
    return isinstance(label, str)


@dataclass(frozen=True)
class Classes:
    """A classifier's labels in sorted order, and the text that stands for each in its model."""

    labels: NDArray[Any]
    texts: list[str]

    @classmethod
    def among(cls, y: Data) -> Self:
        labels = _distinct(present_labels(y)[0])
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise ValueError("y has an infinite label")
        if labels.dtype.kind not in "biuU":
            # It warns of labels that are all different.
            check_classification_targets(np.repeat(labels, 3))
        texts = [unicodedata.normalize("NFC", str(label)) for label in labels]
        if len(set(texts)) < len(texts):
            raise ValueError("two different labels in y are written alike")
        return cls(labels, texts)

    @classmethod
    def from_texts(cls, texts: list[str]) -> Self:
        """Labels of the type that writes as these texts: booleans, numbers, or else text."""
        labels = np.array(texts)
        for parse in ({"False": False, "True": True}.get, int, float):
            try:
                values = [parse(text) for text in texts]
            except ValueError:
                continue
            if [str(value) for value in values] == texts:
                labels = np.array(values)
                break
        order = np.argsort(labels)
        return cls(labels[order], [texts[at] for at in order])

    def read(self, name: str, y: Data) -> Text:
        labels, present = present_labels(y)
        found = _distinct(labels)
        position = {label: at for at, label in enumerate(self.labels.tolist())}
        if unknown := [label for label in found.tolist() if label not in position]:
            raise ValueError(f"y has the label {unknown[0]!r}, but the classes are {self.labels}")
        codes = np.full(len(present), -1, np.int32)
        if labels.dtype == object:
            codes[present] = np.fromiter(map(position.get, labels), np.int32, len(labels))
        else:
            of_found = np.array([position[label] for label in found.tolist()], np.int32)
            codes[present] = of_found[np.searchsorted(found, labels)]
        return Text(name, codes, self.texts, categorical=True)


@dataclass(frozen=True)
class Layout:
    """The columns of `X` and `y` under the names that a model knows them by."""

    #: For messages.
    owner: str
    #: A name for each column of `X`, even those that the model leaves out.
    names: list[str]
    #: Whether those names are the user's own.
    is_named: bool
    categorical: frozenset[str] = frozenset()
    targets: list[str] = field(default_factory=list)
    classes: Classes | None = None
    #: A trained model's inputs, each with its categories, or None if it is a number.
    inputs: Mapping[str, list[str] | None] = field(default_factory=dict)
    #: Columns that a model from a file only watches for other values than it saw.
    constants: frozenset[str] = frozenset()
    #: What stood for a missing cell in the table that the command line trained it on.
    missing_words: tuple[str, ...] = ()
    #: Whether an array may go on past the last name: a file does not record empty columns.
    is_open_ended: bool = False

    @classmethod
    def of(cls, owner: str, X: Data, categorical: Iterable[int | str] | None) -> Self:
        own = _cells.column_names(X)
        names = own or numbered(X.shape[1])
        chosen = [] if categorical is None else list(categorical)
        if chosen and all(isinstance(item, bool | np.bool_) for item in chosen):
            chosen = [at for at, is_chosen in enumerate(chosen) if is_chosen]
        for item in chosen:
            if item not in (own or () if isinstance(item, str) else range(len(names))):
                raise ValueError(f"categorical_features has {item!r}, which is no column of X")
        declared = frozenset(item if isinstance(item, str) else names[item] for item in chosen)
        return cls(owner, names, own is not None, declared)

    @classmethod
    def of_file(cls, owner: str, model: Model) -> Self:
        names = [name for name, _ in model.inputs()]
        known = names + model.constants()
        is_numbered = all(name.isdecimal() and name[0] != "0" for name in known)
        if is_numbered:
            names = sorted(known, key=int)
        texts = model.classes()
        return cls(
            owner,
            names,
            is_named=names != numbered(len(names)),
            targets=model.targets(),
            classes=Classes.from_texts(texts) if texts else None,
            constants=frozenset(model.constants()),
            missing_words=tuple(model.missing_words()),
            is_open_ended=is_numbered,
        )

    def with_targets(self, y: Data, classes: Classes | None) -> Self:
        """Names the targets as `y` does, unless it does not or an input has the name."""
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        count = shape[1] if len(shape) == 2 and classes is None else 1
        own = getattr(y, "name", None) if len(shape) == 1 and not hasattr(y, "chunks") else None
        wanted = [own] if isinstance(own, str) and own else _cells.column_names(y)
        targets: list[str] = []
        for name in wanted or (["y"] if count == 1 else [f"y{n}" for n in numbered(count)]):
            while name in self.names or name in targets:
                name += "_target"
            targets.append(name)
        return replace(self, targets=targets, classes=classes)

    def read(
        self, X: Data, y: Data = None, roles: Mapping[str, Data] | None = None, least_rows: int = 1
    ) -> list[Block]:
        """`X`, and any targets and columns with other `roles`, as one table."""
        X = _cells.checked(X, least_rows)
        if _cells.is_dask(y):
            raise TypeError("y is a Dask collection, but X is not")
        others = [] if y is None else self._read_targets(y)
        for role, column in (roles or {}).items():
            others.append(_cells.read_column(reserved_name(role), column))
        for block in others:
            name, cells = (block.names[0], block.cells) if isinstance(block, Numbers) else block[:2]
            if len(cells) != X.shape[0]:
                raise ValueError(f"X has {X.shape[0]} rows, but {name} has {len(cells)}")
        blocks = self._read_inputs(X) + others
        words = self.missing_words
        return [_cells.without(block, words) for block in blocks] if words else blocks

    def _read_inputs(self, X: Data) -> list[Block]:
        names, known = self._names_in(X), self.constants.union(self.names)
        # If an input is absent, the model is shown every column: it may know another spelling.
        wanted = known if self.inputs.keys() <= set(names) else set(names)
        has_categories = self.categorical or any(self.inputs.values())
        is_array = not _cells.is_frame(X) and X.dtype.kind in "fiub"
        if is_array and not has_categories and known.issuperset(names):
            return [Numbers(names, _cells.floats(X))]
        # A frame is slow to hand over its columns one by one, so plain numbers go in runs.
        is_plain = [
            is_number
            and name in wanted
            and name not in self.categorical
            and not self.inputs.get(name)
            for name, is_number in zip(names, _cells.hold_numbers(X), strict=True)
        ]
        blocks: list[Block] = []
        for are_plain, positions in groupby(range(len(names)), is_plain.__getitem__):
            run = list(positions)
            if are_plain:
                start, end = run[0], run[-1] + 1
                blocks.append(Numbers(names[start:end], _cells.numbers_in(X, start, end)))
            else:
                blocks += [self._read_input(names[at], X, at) for at in run if names[at] in wanted]
        return blocks

    def _read_input(self, name: str, X: Data, at: int) -> Block:
        block = _cells.read_column(name, _cells.column_at(X, at))
        if name in self.inputs:
            return _cells.as_input(block, self.inputs[name])
        return block._replace(categorical=True) if name in self.categorical else block

    def _names_in(self, X: Data) -> list[str]:
        """A name for each column of `X`: its own if the model goes by those, or by position."""
        own, width = _cells.column_names(X), X.shape[1]
        if own is not None and (self.is_named or set(self.names) <= set(own)):
            return own
        if width == len(self.names):
            return self.names
        if self.is_open_ended and width >= int(self.names[-1]):
            return numbered(width)
        order = f" They are {', '.join(self.names[:12])}." if self.is_named else ""
        raise ValueError(
            f"X has {width} features, but {self.owner} is expecting {len(self.names)} features "
            f"as input.{order}"
        )

    def _read_targets(self, y: Data) -> list[Block]:
        if self.classes is not None:
            return [self.classes.read(self.targets[0], y)]
        if _cells.column_names(y) is not None and set(self.targets) <= set(y.columns):
            y = y[self.targets]
        cells = y.to_numpy(np.float64, na_value=np.nan) if _cells.is_pandas(y) else np.asarray(y)
        if cells.dtype.kind == "c":
            raise ValueError("Complex data not supported, in y")
        columns = _cells.floats(cells[:, None] if cells.ndim == 1 else cells)
        if columns.shape[1:] != (len(self.targets),):
            raise ValueError(f"y has shape {cells.shape}, for {len(self.targets)} target(s)")
        return [Numbers(self.targets, columns)]
