"""Draws as one JSON object: for each variable, `[chain][draw][...its shape]`. A non-finite number is null."""

from collections.abc import Iterator

import numpy as np
import orjson

from drawbridge.app.exports.selection import Selection
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import Variable


def write_json(selection: Selection) -> Iterator[bytes]:
    yield b"{"
    for index, (variable, columns) in enumerate(selection.variables):
        yield _comma(index) + orjson.dumps(variable.name) + b":["
        for chain in range(selection.draws.chains):
            yield _comma(chain) + b"["
            for position, (_, block) in enumerate(selection.blocks(chain, columns)):
                yield _comma(position) + _items(variable, block)
            yield b"]"
        yield b"]"
    yield b"}"


def _comma(index: int) -> bytes:
    return b"," if index else b""


def _items(variable: Variable, block: Floats) -> bytes:
    shaped = np.ascontiguousarray(block).reshape(len(block), *variable.shape)
    text = orjson.dumps(shaped, option=orjson.OPT_SERIALIZE_NUMPY)
    if variable.discrete:
        text = text.replace(b".0,", b",").replace(b".0]", b"]")
    return text[1:-1]
