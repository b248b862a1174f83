"""A private learner of one threshold, for scikit-learn."""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from inlier._accounting import Budget
from inlier._accounting.events import Event, Pure
from inlier._domains.arrays import Array, object_array
from inlier._domains.exact_values import as_decimal
from inlier._domains.scalars import from_code, to_code
from inlier._domains.space import Space, space_for
from inlier._domains.value_type import Code, Kind, ValueType
from inlier._execute.column import InputColumn, column_for
from inlier._execute.series.memory import ArraySnapshot, CodeArray
from inlier._mechanisms.threshold import private_stump
from inlier._parameters import Neighbors, Number, Privacy, checked_privacy, is_several
from inlier._questions import Group, drive
from inlier._readers.memory.cells import cell_codes
from inlier._release.spending import Spending

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError('inlier.learn needs scikit-learn: run pip install ".[learn]" in a clone') from error

__all__ = ["ThresholdClassifier"]

# The names of dtypes in NumPy, pandas, Polars and Arrow.
_TEXT_DTYPE = re.compile(r"[<>]u\d|(large_)?str(?!uct)|categorical|enum", re.IGNORECASE)
_NUMBER_DTYPE = re.compile(r"u?int\d|(half)?float|double|bool", re.IGNORECASE)


class _Stump(NamedTuple):
    privacy: Privacy

    @property
    def event(self) -> Event:
        return Pure(self.privacy.epsilon)


class ThresholdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns one cut in one ordered feature, and which side is positive, with epsilon-DP and no bounds.

    Each `fit` spends epsilon, with one row for each person. Given several features it picks one, within
    the same epsilon. Earlier steps of a pipeline, and scores on private rows, are not made private.

    Args:
        epsilon: The privacy loss of one fit.
        classes: The negative label and the positive one. They are public and never read from `y`: a row
            with any other label is dropped, silently. The default also matches 0 and 1.
        kind: What the features hold, if not as their dtypes say or as detected.
        neighbors: Whether neighbouring inputs differ by one more row, or by one changed row.
        budget: Charged by each fit before any noise is drawn. Clones share it.

    Attributes:
        feature_: The index of the chosen column.
        threshold_: A value of that column's kind.
        direction_: "above" predicts positive at or above the threshold, and "below" strictly below it.
            A missing value is predicted negative.
    """

    def __init__(
        self,
        *,
        epsilon: Number,
        classes: Sequence[Any] = (False, True),
        kind: Kind | None = None,
        neighbors: Neighbors = "add-remove",
        budget: Budget | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.classes = classes
        self.kind = kind
        self.neighbors = neighbors
        self.budget = budget

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a table, a two-dimensional array or list, or a single column."""
        privacy = checked_privacy(self.epsilon, 0, self.neighbors)
        classes = _checked_classes(self.classes)
        features = _features(X)
        labels = _labels(y, classes, len(features[0]))
        columns = [column_for(feature, self.kind) for feature in features]
        spaces = [space_for(column.value_type) for column in columns]
        self._check_schema(X, len(features), reset=True)
        spending = Spending([(1, _Stump)], privacy, self.budget)
        random = spending.pay("threshold")

        masks = [_has_label(labels, label) for label in classes]
        series = [
            self._read(feature, mask, column, space)
            for feature, column, space in zip(features, columns, spaces, strict=True)
            for mask in masks
        ]
        counts = tuple(map(len, series))
        mechanism = private_stump(spaces, counts, spending.mechanisms[0].privacy, random)
        ((index, found),) = drive(ArraySnapshot([Group((), counts, len(labels))], [series]), {0: mechanism})

        self.classes_ = np.array(classes) if type(classes[0]) is type(classes[1]) else object_array(classes)
        self.feature_, self.direction_ = index, found.direction
        self.threshold_ = columns[index].restore(found.code)
        self._code, self._value_type = found.code, columns[index].value_type
        return self

    def predict(self, X: Any) -> Array:
        """A label for each row. This costs no privacy for the training rows."""
        check_is_fitted(self, "threshold_")
        features = _features(X)
        self._check_schema(X, len(features), reset=False)
        above, below = _sides(features[self.feature_], self._code, self._value_type)
        labels: Array = self.classes_[(above if self.direction_ == "above" else below).astype(np.intp)]
        return labels

    def _check_schema(self, X: Any, width: int, *, reset: bool) -> None:
        # Only names and the width: scikit-learn's checks of values would raise on a private cell.
        schema = X if hasattr(X, "columns") else np.empty((0, width))
        validate_data(self, schema, reset=reset, skip_check_array=True)

    def _read(self, feature: Any, mask: Array, whole: InputColumn, space: Space) -> CodeArray:
        part = (
            feature[mask] if isinstance(feature, np.ndarray) or _is_pandas(feature) else feature.filter(mask)
        )
        if whole.detected:
            # The kind is that of the whole column, whatever this class's cells look like.
            return CodeArray(cell_codes(list(part), whole.value_type), owned=True)
        return column_for(part, self.kind).read(space.lower, space.upper)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _is_pandas(x: Any) -> bool:
    return hasattr(x, "iloc")


def _is_column(x: Any) -> bool:
    """Whether this is one column of pandas, Polars or Arrow, which must keep its dtype."""
    return not hasattr(x, "columns") and (_is_pandas(x) or hasattr(x, "filter"))


def _as_column(x: Any) -> Any:
    """The same values, in a column that can be filtered, where a library has one. Else `x` itself."""
    # Through NumPy, the dtype of these would depend on whether a value is missing.
    if (pd := sys.modules.get("pandas")) and isinstance(x, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(x, dtype=x.dtype)
    if (pa := sys.modules.get("pyarrow")) and isinstance(x, pa.Array | pa.ChunkedArray):
        plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(x.type))
        return x if plain is None else x.cast(plain)
    return x


def _is_sequence(x: Any) -> bool:
    return isinstance(x, Sequence) and not isinstance(x, str | bytes | bytearray)


def _row(cell: Any) -> list[Any]:
    """A list's entry as a row. A lone value is a row of one."""
    try:
        return list(cell) if _is_sequence(cell) or getattr(cell, "ndim", 0) > 0 else [cell]
    except Exception:  # A failure would reveal the cell.
        return [None]


def _list_columns(entries: Sequence[Any], width: int | None) -> list[Any]:
    """The columns of a list of rows. A row that lacks the width, by default the commonest, is missing.

    NumPy would let one odd row change the shape, and one string make text of every number.
    """
    rows = [_row(entry) for entry in entries]
    if width is None:
        widths = Counter(len(row) for row, entry in zip(rows, entries, strict=True) if entry is not None)
        (width, most), (_, runner_up), *_ = [*widths.most_common(2), (1, -1), (1, -2)]
        if most == runner_up:  # So one more row can lead to a refusal, but never to another width.
            raise ValueError("the rows of X have no commonest length: pass an array or a data frame")
    return [object_array([row[at] if len(row) == width else None for row in rows]) for at in range(width)]


def _columns(x: Any, name: str, list_width: int | None = None) -> list[Any]:
    if hasattr(x, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported: pass {name}.toarray()")
    if _is_column(x := _as_column(x)):
        return [x]
    if _is_pandas(x):
        return [x.iloc[:, index] for index in range(x.shape[1])]
    if hasattr(x, "collect"):
        raise TypeError(f"{name} is lazy: collect it, or use inlier.protect(X).threshold")
    if hasattr(x, "columns"):
        return x.get_columns() if hasattr(x, "get_columns") else list(map(_as_column, x.columns))
    if _is_sequence(x):
        return _list_columns(x, list_width)
    array = x if isinstance(x, np.ma.MaskedArray) else np.asarray(x)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has {array.ndim} dimensions: pass a table, or one column")
    return [array] if array.ndim == 1 else list(array.T)


def _features(X: Any) -> list[Any]:
    if not (features := _columns(X, "X")):
        raise ValueError("X has no features: pass at least one column")
    return features


def _checked_classes(classes: Any) -> list[Any]:
    pair = list(classes) if is_several(classes) and not isinstance(classes, set | frozenset | Mapping) else []
    if len(pair) != 2 or any(is_several(label) or label is None for label in pair) or pair[0] == pair[1]:
        raise ValueError(f"classes must be the negative label and a different positive one, not {classes!r}")
    return pair


def _labels(y: Any, classes: list[Any], rows: int) -> Array:
    if y is None:
        raise ValueError("ThresholdClassifier requires y to be passed, but the target y is None")
    columns = _columns(y, "y", list_width=1)
    if len(columns) != 1 or len(column := columns[0]) != rows:
        raise ValueError("y must be one column, with a label for each row of X")
    _check_label_dtype(column.dtype if hasattr(column, "dtype") else column.type, classes)
    if isinstance(column, np.ndarray):
        return column
    # Nullable integers would pass through floats, and only when a label is missing.
    is_plain = isinstance(getattr(column, "dtype", None), np.dtype)
    return np.asarray(column) if is_plain else object_array(_readable_cells(column))


def _check_label_dtype(dtype: Any, classes: list[Any]) -> None:
    """The dtype is public, so these mistakes can be reported."""
    # Polars panics, on stderr, at a time that Python cannot hold.
    if hasattr(dtype, "is_temporal") and (dtype.is_temporal() or dtype.is_nested()):
        raise TypeError(f"y holds {dtype}, which cannot be a label: convert it to booleans, numbers or text")
    # pandas' categories and Arrow's dictionaries have a dtype for their values.
    if hasattr(dtype, "ordered"):
        dtype = dtype.value_type if hasattr(dtype, "value_type") else dtype.categories.dtype
    is_text, is_number = (bool(names.match(str(dtype))) for names in (_TEXT_DTYPE, _NUMBER_DTYPE))
    if (is_text or is_number) and any(isinstance(label, str) != is_text for label in classes):
        raise ValueError(
            f"y holds {'text' if is_text else 'numbers'}, which cannot match classes={tuple(classes)!r}: "
            "name its negative and positive labels with classes="
        )


def _readable_cells(column: Any) -> list[Any]:
    """A cell that Python cannot hold, such as invalid UTF-8, is None."""
    try:
        return _cells(column)
    except Exception:  # A failure would reveal the cell.
        cells, half = getattr(column, "iloc", column), len(column) // 2
    return _readable_cells(cells[:half]) + _readable_cells(cells[half:]) if half else [None] * len(column)


def _has_label(labels: Array, label: Any) -> Array:
    def matches(cell: Any) -> bool:
        try:
            return bool(cell == label)
        except Exception:  # Such as pandas' NA. A failure would reveal the cell.
            return False

    # NumPy warns when a label overflows the width of a cell.
    with np.errstate(all="ignore"):
        if labels.dtype.kind == "O":
            return np.fromiter(map(matches, labels), bool, len(labels))
        return np.ma.filled(labels == label, False)


def _cells(column: Any) -> list[Any]:
    # Polars would give Python's own times, which stop at microseconds.
    if getattr(getattr(column, "dtype", None), "time_unit", None) == "ns":
        return list(column.to_numpy())
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _sides(feature: Any, code: Code, value_type: ValueType) -> tuple[Array, Array]:
    """Which values are at or above the code, and which are below it. A missing value is neither."""
    kind = value_type.kind
    if kind in ("number", "integer") and (values := np.asanyarray(feature)).dtype.kind in "fiu":
        # A Python float would be rounded to the width of the array, and a long integer would overflow it.
        cut = np.float64(code) if kind == "number" else code
        if kind == "number" or values.dtype.kind != "f":
            return np.ma.filled(values >= cut, False), np.ma.filled(values < cut, False)
    if kind in ("integer", "decimal"):
        # Compared unrounded, so that a model of whole numbers can judge 2.5.
        code, codes = from_code(code, value_type), [as_decimal(cell) for cell in _cells(feature)]
    else:
        codes = [to_code(cell, value_type) for cell in _cells(feature)]
    above = [cell is not None and cell >= code for cell in codes]
    below = [cell is not None and cell < code for cell in codes]
    return np.array(above, dtype=bool), np.array(below, dtype=bool)
