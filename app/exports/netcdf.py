"""Draws as a NetCDF-4 file with the groups that ArviZ expects.

NetCDF-4 is HDF5 in which each axis of an array is attached to a named coordinate. HDF5 cannot be written as a stream,
so h5py lays out a sparse file in memory that has everything but the arrays' values, and those are sent in place of its
holes.
"""

import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import h5py
import numpy as np

from drawbridge.app.exports.names import INDEX, Names
from drawbridge.app.exports.selection import Selection, fit_int64
from drawbridge.app.exports.sparse_file import SparseFile
from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics.log_likelihood import LogLikelihoodReader
from drawbridge.samplers.draws import Variable, column_ranges

_GROUPS = {
    "parameter": "posterior",
    "derived": "posterior",
    "predicted": "posterior_predictive",
    "statistic": "sample_stats",
    "observed": "observed_data",
    "log_likelihood": "log_likelihood",
}
_STATISTIC_TYPES = {"diverging": "bool", "tree_depth": "int64", "n_steps": "int64"}
_NOT_IN_A_NAME = re.compile(r"^[^\w\x80-\U0010ffff]|[/\x00-\x1f\x7f]| $")
_NAME_BYTES = 200
"""NetCDF allows 256, and an axis adds to its variable's name."""
_PIECE_BYTES = 2**20
_LABELS_AT_ONCE = 4096


class _Array(NamedTuple):
    variable: Variable
    dtype: str
    read: Callable[[], Iterator[Floats]]
    """Its values, in pieces, in row-major order."""


def write_netcdf(selection: Selection) -> Iterator[bytes]:
    groups: dict[str, list[_Array]] = {}
    for array in _arrays(selection):
        groups.setdefault(_GROUPS[array.variable.role], []).append(array)
    layout, holes = SparseFile(), dict[int, _Array]()
    with h5py.File(layout, "w", track_order=True) as file:
        for name, arrays in groups.items():
            holes |= _lay_out(file.create_group(name, track_order=True), arrays, selection)
    size = layout.seek(0, io.SEEK_END)
    layout.seek(0)
    for offset, array in sorted(holes.items()):
        yield from _copy(layout, offset)
        for values in array.read():
            content = values.astype(array.dtype, copy=False).tobytes()
            layout.seek(len(content), io.SEEK_CUR)
            yield content
    yield from _copy(layout, size)


def _arrays(selection: Selection) -> Iterator[_Array]:
    """The selected variables, and always the sampler's statistics, the observed data and any log likelihood."""
    for variable, columns in selection.variables:
        if variable.role != "statistic":
            dtype = "int64" if selection.holds_integers(variable, columns) else "float64"
            yield _Array(variable, dtype, partial(_read_draws, selection, columns))
    for variable, columns in column_ranges(selection.draws.variables):
        if variable.role == "statistic":
            dtype = _STATISTIC_TYPES.get(variable.name, "float64")
            yield _Array(variable, dtype, partial(_read_draws, selection, columns))
    for variable in selection.draws.observed:
        read = partial(_read_observed, selection.draws, variable)
        yield _Array(variable, "int64" if variable.discrete and all(map(fit_int64, read())) else "float64", read)
    log_likelihood = LogLikelihoodReader(selection.draws)
    for variable in log_likelihood.variables:
        yield _Array(variable, "float64", partial(log_likelihood.read, variable, selection.thin))


def _read_draws(selection: Selection, columns: range) -> Iterator[Floats]:
    for chain in range(selection.draws.chains):
        for _, block in selection.blocks(chain, columns):
            yield np.ascontiguousarray(block)


def _read_observed(draws: DrawsReader, variable: Variable) -> Iterator[Floats]:
    step = _PIECE_BYTES // 8
    for start in range(0, variable.size, step):
        yield draws.read_observed(variable, start, min(start + step, variable.size))


def _lay_out(group: h5py.Group, arrays: list[_Array], selection: Selection) -> dict[int, _Array]:
    """Describe the arrays, and return them by the place in the file that is kept for their values."""
    group.attrs["inference_library"] = "drawbridge"
    leading = []
    if arrays[0].variable.role != "observed":
        numbers = (range(selection.draws.chains), selection.numbers)
        leading = [_add_coordinate(group, *each) for each in zip(INDEX, numbers, strict=True)]
    names, holes = Names(), {}
    # The variables choose first, so that one called `a_dim_0` keeps its name.
    for array, name in [(array, names.claim(_legal(array.variable.name))) for array in arrays]:
        variable = array.variable
        axes = leading + [
            _add_coordinate(group, names.claim(f"{name}_dim_{axis}"), labels or range(length))
            for axis, (length, labels) in enumerate(zip(variable.shape, variable.labels, strict=True))
        ]
        dataset = _reserve(group, name, tuple(map(len, axes)), "int8" if array.dtype == "bool" else array.dtype)
        for dimension, coordinate in zip(dataset.dims, axes, strict=True):
            dimension.attach_scale(coordinate)
        if array.dtype == "bool":
            dataset.attrs["dtype"] = "bool"  # NetCDF has no such type, and this is how xarray marks one.
        if name != variable.name:
            dataset.attrs["long_name"] = _text(variable.name)
        if dataset.size:
            holes[dataset.id.get_offset()] = array
    return holes


def _add_coordinate(group: h5py.Group, name: str, values: range | Sequence[str]) -> h5py.Dataset:
    if isinstance(values, range):
        numbers = np.arange(values.start, values.stop, values.step)
        coordinate = group.create_dataset(name, data=numbers, track_order=True)
    else:
        coordinate = group.create_dataset(name, (len(values),), h5py.string_dtype(), track_order=True)
        for start in range(0, len(values), _LABELS_AT_ONCE):  # h5py holds the GIL throughout a write.
            some = slice(start, start + _LABELS_AT_ONCE)
            coordinate[some] = [_text(label) for label in values[some]]
    coordinate.make_scale(name)
    return coordinate


def _reserve(group: h5py.Group, name: str, shape: tuple[int, ...], dtype: str) -> h5py.Dataset:
    """A dataset whose room is set aside at once, in one piece, and not filled."""
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    dataset = group.create_dataset(name, shape, dtype, dcpl=properties, fill_time="never", track_order=True)
    if not shape:
        dataset[()] = 0  # h5py ignores the properties of a scalar, which gets its room when written.
    return dataset


def _legal(name: str) -> str:
    short = unicodedata.normalize("NFC", name).encode()[:_NAME_BYTES].decode(errors="ignore")
    return _NOT_IN_A_NAME.sub("_", short)


def _text(label: str) -> str:
    """A string in HDF5 ends at its first zero byte."""
    return label.replace("\0", "\N{SYMBOL FOR NULL}")


def _copy(source: SparseFile, stop: int) -> Iterator[bytes]:
    for start in range(source.tell(), stop, _PIECE_BYTES):
        yield source.read(min(_PIECE_BYTES, stop - start))
