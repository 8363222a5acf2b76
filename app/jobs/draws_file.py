"""The file that holds a job's draws.

    header   "DRAWBRDG", format version (u32), offset and length of the index (u64 each), the index's CRC-32 (u32)
    tiles    consecutive draws of one chain, as float64, column by column
    arrays   float64, row-major: the observed data, and each row's leave-one-out density and frequency
    parts    named runs of bytes, which mean something only to the code that keeps them
    index    JSON: the variables, each chain's tiles as [offset, draws], where each array and part is, and the
             checksums of everything between the header and the index

Version 1 has no parts and no checksums, and its header ends before the CRC-32.

All numbers are little-endian. A range of columns is one contiguous read in each tile, and a chain is its tiles in
order, so that diagnostics and downloads both work in bounded memory. Every later release must read every version.
"""

import os
import struct
import threading
import zlib
from collections.abc import Buffer, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
import orjson

from drawbridge.app.errors import DamagedDraws
from drawbridge.app.jobs.checksums import BlockChecksums, ReadRange, read_exactly, read_verified
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import Pointwise, Variable

MAGIC = b"DRAWBRDG"
VERSION = 2
BUFFER_BYTES = 16 * 2**20
"""What a writer holds back, over all chains, to make tiles of."""
MAX_TILE_BYTES = 8 * 2**20

_HEADER = struct.Struct("<8sIQQI")
_FLOAT = np.dtype("<f8")


class Tile(NamedTuple):
    offset: int
    draws: int


class DrawsReader:
    """A `DrawSource` over a draws file. Every read raises `DamagedDraws` sooner than give a wrong number."""

    def __init__(
        self,
        read: ReadRange,
        variables: Sequence[Variable],
        tiles: list[list[Tile]],
        observed: Mapping[Variable, int] | None = None,
        pointwise: Mapping[str, Any] | None = None,
        parts: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        self._parts = parts or {}
        self._read, self._tiles, self._observed, self._pointwise = read, tiles, observed or {}, pointwise
        self.variables, self.observed = variables, list(self._observed)
        self.columns = sum(variable.size for variable in variables)
        self.chains = len(tiles)
        self.draws = min(sum(tile.draws for tile in chain) for chain in tiles)

    @classmethod
    def open(cls, read: ReadRange) -> Self:
        magic, version, index_offset, index_length, checksum = _HEADER.unpack(read_exactly(read, 0, _HEADER.size))
        if magic != MAGIC or not 1 <= version <= VERSION:
            raise DamagedDraws(f"the header is not that of a draws file of version {VERSION} or earlier")
        content = read_exactly(read, index_offset, index_length)
        if version > 1 and zlib.crc32(content) != checksum:
            raise DamagedDraws("the index does not match its checksum")
        try:
            index = orjson.loads(content)
            variables = [_variable(entry) for entry in index["variables"]]
            tiles = [[Tile(*tile) for tile in chain] for chain in index["tiles"]]
            observed = {_variable(entry): offset for entry, offset in index["observed"]}
            if "checksums" in index:  # The index decides, so that a damaged version number cannot switch them off.
                read = partial(read_verified, read, range(_HEADER.size, index_offset), index["checksums"])
            else:
                read = partial(read_exactly, read)
            return cls(read, variables, tiles, observed, index["pointwise"], index.get("parts"))
        except ValueError, KeyError, TypeError:
            raise DamagedDraws("the index cannot be read") from None

    @classmethod
    def of_file(cls, file: BinaryIO) -> Self:
        return cls.open(lambda offset, length: os.pread(file.fileno(), length, offset))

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

    def open_part(self, name: str) -> DrawsReader:
        """A part that is itself a draws file."""
        return DrawsReader.open(lambda offset, length: self.read_part(name, offset, offset + length) or b"")

    def read_part(self, name: str, start: int = 0, stop: int | None = None) -> bytes | None:
        """A slice of what `DrawsWriter.keep_part` kept, or None if the file has no such part."""
        if name not in self._parts:
            return None
        offset, length = self._parts[name]
        wanted = range(offset, offset + length)[start:stop]
        return bytes(self._read(wanted.start, len(wanted)))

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
        """Start the file afresh. Whatever was kept before, parts included, is dropped."""
        self._variables = variables
        self._checksums = BlockChecksums()
        self._parts: dict[str, tuple[int, int]] = {}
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

    def keep_part(self, name: str, content: Buffer) -> None:
        """Store bytes under a name. Call it after the last `begin`."""
        self._parts[name] = (self._write(view := memoryview(content)), view.nbytes)

    def extend_part(self, name: str, content: Buffer) -> None:
        offset, length = self._parts[name]
        start = self._write(view := memoryview(content))
        assert start == offset + length, "something else has been written since"
        self._parts[name] = (offset, length + view.nbytes)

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
            "parts": self._parts,
            "checksums": self._checksums.values,
        }
        index = orjson.dumps(contents, default=list)
        index_offset = self._file.tell()
        self._file.write(index)
        self._file.seek(0)
        self._file.write(_HEADER.pack(MAGIC, VERSION, index_offset, len(index), zlib.crc32(index)))
        self._file.flush()
        return index_offset + len(index)

    def _write_tile(self, chain: int) -> None:
        tile = np.concatenate(self._held[chain], axis=1, dtype=_FLOAT)
        self._held[chain], self._held_draws[chain] = [], 0
        self._tiles[chain].append(Tile(self._write_array(tile), tile.shape[1]))

    def _write_array(self, values: Floats) -> int:
        return self._write(np.ravel(values).astype(_FLOAT, copy=False).view(np.uint8).data)

    def _write(self, content: memoryview) -> int:
        """Returns its offset."""
        with self._lock:
            offset = self._file.tell()
            self._file.write(content)
            self._checksums.add(content)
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
