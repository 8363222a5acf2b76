"""The file that holds a job's draws.

    header   "DRAWBRDG", format version (u32), offset and length of the index (u64 each)
    tiles    consecutive draws of one chain, as float64, column by column
    arrays   float64, row-major: the observed data, and each row's leave-one-out density and frequency
    index    JSON: the variables, each chain's tiles as [offset, draws], and where each array is

All numbers are little-endian. A range of columns is one contiguous read in each tile, and a chain is its tiles in
order, so that diagnostics and downloads both work in bounded memory. Every later release must read every version.
"""

import os
import struct
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
import orjson

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import Pointwise, Variable

MAGIC = b"DRAWBRDG"
VERSION = 1
BUFFER_BYTES = 16 * 2**20
"""What a writer holds back, over all chains, to make tiles of."""
MAX_TILE_BYTES = 8 * 2**20

_HEADER = struct.Struct("<8sIQQ")
_FLOAT = np.dtype("<f8")

ReadRange = Callable[[int, int], bytes | memoryview]
"""Gives the bytes at an offset and a length."""


class Tile(NamedTuple):
    offset: int
    draws: int


class DrawsReader:
    """A `DrawSource` over a draws file."""

    def __init__(
        self,
        read: ReadRange,
        variables: Sequence[Variable],
        tiles: list[list[Tile]],
        observed: Mapping[Variable, int] | None = None,
        pointwise: Mapping[str, Any] | None = None,
    ) -> None:
        self._read, self._tiles, self._observed, self._pointwise = read, tiles, observed or {}, pointwise
        self.variables, self.observed = variables, list(self._observed)
        self.columns = sum(variable.size for variable in variables)
        self.chains = len(tiles)
        self.draws = min(sum(tile.draws for tile in chain) for chain in tiles)

    @classmethod
    def open(cls, read: ReadRange) -> Self:
        magic, version, index_offset, index_length = _HEADER.unpack(read(0, _HEADER.size))
        if magic != MAGIC or version > VERSION:
            raise ValueError(f"Not a draws file of version {VERSION} or earlier")
        index = orjson.loads(read(index_offset, index_length))
        variables = [_variable(entry) for entry in index["variables"]]
        tiles = [[Tile(*tile) for tile in chain] for chain in index["tiles"]]
        observed = {_variable(entry): offset for entry, offset in index["observed"]}
        return cls(read, variables, tiles, observed, index["pointwise"])

    def read_blocks(self, chain: int, columns: range | None = None) -> Iterator[Floats]:
        columns = range(self.columns) if columns is None else columns
        left = self.draws
        for tile in self._tiles[chain]:
            if left <= 0:
                return
            offset = tile.offset + columns.start * tile.draws * _FLOAT.itemsize
            yield self._read_floats(offset, len(columns) * tile.draws).reshape(len(columns), tile.draws).T[:left]
            left -= tile.draws

    def read_columns(self, start: int, stop: int) -> Floats:
        columns = np.empty((stop - start, self.chains, self.draws))
        for chain in range(self.chains):
            first = 0
            for block in self.read_blocks(chain, range(start, stop)):
                columns[:, chain, first : first + len(block)] = block.T
                first += len(block)
        return columns

    def read_observed(self, variable: Variable, start: int, stop: int) -> Floats:
        """A slice of one of `observed`, flattened."""
        return self._read_floats(self._observed[variable] + start * _FLOAT.itemsize, stop - start)

    def read_pointwise(self) -> Pointwise | None:
        if (entry := self._pointwise) is None:
            return None
        elpd, frequencies = (self._read_floats(entry[name], entry["rows"]) for name in ("elpd", "frequencies"))
        return Pointwise(entry["sides"], entry["digest"], elpd, frequencies)

    def _read_floats(self, offset: int, count: int) -> Floats:
        return np.frombuffer(self._read(offset, count * _FLOAT.itemsize), _FLOAT)


def _variable(entry: dict[str, Any]) -> Variable:
    labels = tuple(None if axis is None else tuple(axis) for axis in entry["labels"])
    return replace(Variable(**entry), shape=tuple(entry["shape"]), labels=labels)


class DrawsWriter:
    """A `DrawStore` that writes draws to a file as they are made."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.RLock()

    def begin(self, variables: Sequence[Variable], chains: int) -> None:
        self._variables = variables
        self._pointwise: dict[str, Any] | None = None
        self._observed: list[tuple[Variable, int]] = []
        self._tiles: list[list[Tile]] = [[] for _ in range(chains)]
        self._held: list[list[Floats]] = [[] for _ in range(chains)]
        self._held_draws = [0] * chains
        draw_bytes = _FLOAT.itemsize * max(1, sum(variable.size for variable in variables))
        self._tile_draws = max(1, min(MAX_TILE_BYTES, BUFFER_BYTES // chains) // draw_bytes)
        self._file.seek(_HEADER.size)
        self._file.truncate()

    def append(self, chain: int, block: Floats) -> None:
        while len(block):
            room = self._tile_draws - self._held_draws[chain]
            piece, block = block[:room], block[room:]
            self._held[chain].append(piece.T.copy())
            self._held_draws[chain] += len(piece)
            if len(piece) == room:
                self._write_tile(chain)

    def keep_pointwise(self, pointwise: Pointwise) -> None:
        self._pointwise = {
            "sides": pointwise.sides,
            "digest": pointwise.digest,
            "rows": len(pointwise.elpd),
            "elpd": self._write_array(pointwise.elpd),
            "frequencies": self._write_array(pointwise.frequencies),
        }

    def keep_observed(self, observed: Mapping[Variable, Floats]) -> None:
        self._observed = [(variable, self._write_array(values)) for variable, values in observed.items()]

    def read_blocks(self, chain: int) -> Iterator[Floats]:
        return self._reader().read_blocks(chain)

    def read_columns(self, start: int, stop: int) -> Floats:
        return self._reader().read_columns(start, stop)

    def finish(self) -> int:
        """Complete the file, and return its size."""
        self._flush()
        contents = {
            "variables": self._variables,
            "tiles": self._tiles,
            "observed": self._observed,
            "pointwise": self._pointwise,
        }
        index = orjson.dumps(contents, default=list)
        index_offset = self._file.tell()
        self._file.write(index)
        self._file.seek(0)
        self._file.write(_HEADER.pack(MAGIC, VERSION, index_offset, len(index)))
        self._file.flush()
        return index_offset + len(index)

    def _write_tile(self, chain: int) -> None:
        tile = np.concatenate(self._held[chain], axis=1, dtype=_FLOAT)
        self._held[chain], self._held_draws[chain] = [], 0
        self._tiles[chain].append(Tile(self._write_array(tile), tile.shape[1]))

    def _write_array(self, values: Floats) -> int:
        """Returns its offset."""
        flat = np.ravel(values).astype(_FLOAT, copy=False)
        with self._lock:
            offset = self._file.tell()
            self._file.write(flat.data)
        return offset

    def _flush(self) -> None:
        with self._lock:
            for chain, held in enumerate(self._held):
                if held:
                    self._write_tile(chain)
            self._file.flush()

    def _reader(self) -> DrawsReader:
        self._flush()
        descriptor = self._file.fileno()
        return DrawsReader(lambda offset, length: os.pread(descriptor, length, offset), self._variables, self._tiles)
