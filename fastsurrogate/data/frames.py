"""Tables of other libraries, and single points, as the pandas objects and arrays that everything else reads."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


class ArrowStream(Protocol):
    """A table or column of polars, Arrow and the like."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


# What users may pass: a table or column, a mapping from names to columns or to one point's values, or an array.
Data: TypeAlias = pd.DataFrame | pd.Series | ArrowStream | Mapping[str, object] | ArrayLike


def as_pandas(data: Data, names: Collection[str] | None = None) -> Any:
    """Whatever has names as a DataFrame or Series, and anything else as it is. Only `names` need be kept."""
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data) if data.dtype.names else data
    if isinstance(data, pd.DataFrame | pd.Series | list):
        return data
    if hasattr(data, "toarray"):
        raise ValueError("a sparse matrix is not taken; pass its toarray()")
    if isinstance(data, Mapping):
        return pd.DataFrame([dict(data)] if is_one_point(data) else dict(data))
    if hasattr(data, "__arrow_c_stream__"):
        return _through_narwhals(data, names)
    return data


def is_one_point(X: Data) -> bool:
    """Whether `X` has one value for each input, and not a row for each point."""
    if isinstance(X, np.ndarray):
        return X.ndim == 1 and not X.dtype.names
    if isinstance(X, Mapping):
        return all(map(pd.api.types.is_scalar, X.values()))
    if isinstance(X, list | tuple):
        return len(X) > 0 and pd.api.types.is_scalar(X[0])
    return isinstance(X, pd.Series)


def _through_narwhals(data: Any, names: Collection[str] | None) -> pd.DataFrame | pd.Series:
    import narwhals as nw

    def cells(column: nw.Series) -> np.ndarray | pd.Categorical:
        if column.dtype in (nw.Categorical, nw.Enum):
            return pd.Categorical(column.cast(nw.String).to_numpy())
        return column.to_numpy()

    frame = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(frame, nw.Series):
        return pd.Series(cells(frame), name=frame.name or None, copy=False)
    if not isinstance(frame, nw.DataFrame):
        frame = nw.from_arrow(data, backend="pyarrow")
    wanted = names if names is not None and set(names) <= set(frame.columns) else frame.columns
    return pd.DataFrame({name: cells(frame[name]) for name in wanted}, copy=False)
