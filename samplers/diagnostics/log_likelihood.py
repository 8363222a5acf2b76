"""Each observation's log likelihood under every draw, kept beside the draws for other tools to read.

It is computed a chunk of rows at a time, and each chunk is one part of the draws file: little-endian float64, shaped
(chain, draw, row). The part `log_likelihood` is JSON that lists each variable with the widths of its chunks.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import DrawStore, StoredDraws, Variable

MAX_BYTES = 2**28
"""As much as a prediction stores by default. A fit whose log likelihood is larger keeps only its LOO values."""
_INDEX_PART = "log_likelihood"
_FLOAT = np.dtype("<f8")
_PIECE_VALUES = 2**17


class LogLikelihoodWriter:
    def __init__(self, store: DrawStore) -> None:
        self._store = store
        self._widths: dict[Variable, list[int]] = {}

    def append(self, variable: Variable, chunk: Floats) -> None:
        """`chunk` holds the variable's next elements, shaped (chain, draw, element)."""
        widths = self._widths.setdefault(variable, [])
        self._store.keep_part(_chunk_part(variable, len(widths)), chunk.astype(_FLOAT, copy=False).tobytes())
        widths.append(chunk.shape[2])

    def finish(self) -> None:
        index = [(asdict(variable), widths) for variable, widths in self._widths.items()]
        self._store.keep_part(_INDEX_PART, json.dumps(index).encode())


class LogLikelihoodReader:
    def __init__(self, draws: StoredDraws) -> None:
        self._draws = draws
        index = json.loads(draws.read_part(_INDEX_PART) or b"[]")
        self._widths: dict[Variable, list[int]] = {Variable.from_json(entry): widths for entry, widths in index}
        self.variables = list(self._widths)

    def read(self, variable: Variable, thin: int = 1) -> Iterator[Floats]:
        """Chain after chain, in blocks shaped (draw, element)."""
        count, step = self._draws.draws, max(1, _PIECE_VALUES // variable.size)
        for chain in range(self._draws.chains):
            for start in range(0, count, step):
                first, length = chain * count + start, min(step, count - start)
                chunks = range(len(self._widths[variable]))
                yield np.hstack([self._read(variable, each, first, length) for each in chunks])[-start % thin :: thin]

    def _read(self, variable: Variable, chunk: int, first: int, length: int) -> Floats:
        size = self._widths[variable][chunk] * _FLOAT.itemsize
        content = self._draws.read_part(_chunk_part(variable, chunk), first * size, (first + length) * size)
        assert content is not None
        return np.frombuffer(content, _FLOAT).reshape(length, -1)


def _chunk_part(variable: Variable, number: int) -> str:
    return f"{_INDEX_PART}/{variable.name}/{number}"
