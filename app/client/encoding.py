"""Python's values as request bodies: a job as JSON, and a table as a file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from drawbridge.app.tables.formats import Format, format_of_table
from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer


@dataclass(frozen=True)
class _FileContent:
    """It can be read again, when a request is repeated."""

    path: Path

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while content := file.read(2**20):
                yield content


def encode_table(table: Any) -> tuple[Format, Iterable[bytes], int]:
    """The format, content and size of a file, or of whatever Arrow can make a table of."""
    if isinstance(table, str | Path):
        return format_of_table(path := Path(table)), _FileContent(path), path.stat().st_size
    import pyarrow as pa

    try:
        if hasattr(table, "iloc"):
            table = table.copy(deep=False)
            for name, kind in table.dtypes.items():
                if hasattr(getattr(kind, "categories", None), "left"):  # Intervals, as `cut` makes.
                    table[name] = table[name].cat.rename_categories(str)
            columns = pa.Table.from_pandas(table, preserve_index=False)
        else:
            columns = pa.Table.from_pylist(table) if isinstance(table, list) else pa.table(table)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InvalidJob(Problem("", f"The rows cannot be made a table: {error}")) from None
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, columns.schema) as stream:
        stream.write_table(columns, max_chunksize=2**16)
    content = sink.getvalue().to_pybytes()
    return "arrow", [content], len(content)


def has_categories(data: Any) -> bool:
    """Whether it is a data frame with a categorical column, whose order JSON would lose."""
    kinds = data.dtypes if hasattr(data, "columns") and hasattr(data, "dtypes") else ()
    if not any(hasattr(kind, "categories") for kind in kinds):
        return False
    return not any(np.ndim(cell) for row in data.head(1).itertuples() for cell in row)  # A table has no matrices.


def encode_json(body: Mapping[str, Any]) -> bytes:
    """NaN becomes null, a missing value. An infinity would too, so it is refused."""
    content = orjson.dumps(body, default=_serialisable, option=orjson.OPT_NON_STR_KEYS)
    if b"null" in content:
        _refuse_infinity(body)
    return content


def _serialisable(value: Any) -> Any:
    """orjson writes an array of numbers fastest by itself, but would take a missing date for a real one."""
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biuf":
        return orjson.Fragment(orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY))
    return _plain(value)


def _plain(value: Any) -> Any:
    """A mapping or a data frame as its columns, anything array-like as a list, and other cells as text."""
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        return dict(value.items())
    if hasattr(value, "isna"):  # pandas has several values that mean missing.
        value = value.to_numpy(dtype=object, na_value=None)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "M":
        value = value.astype("datetime64[us]")  # Any finer unit would be listed as an integer.
    if hasattr(value, "tolist"):
        return value.tolist()
    if repr(value) in ("NaT", "<NA>"):
        return None
    if isinstance(value, Iterable):
        return list(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def _refuse_infinity(value: Any, *path: str | int) -> None:
    if isinstance(value, float):
        if abs(value) == np.inf:
            raise InvalidJob(Problem(json_pointer(*path), "JSON has no infinity. Leave out a bound that is open."))
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _refuse_infinity(item, *path, key)
    elif isinstance(value, Mapping) or hasattr(value, "columns") or hasattr(value, "tolist"):
        _refuse_infinity(_plain(value), *path)
