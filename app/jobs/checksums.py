"""Checksums of a file's body, one for each block, so that any range can be verified without reading the rest."""

import zlib
from collections.abc import Callable, Sequence

from drawbridge.app.errors import DamagedDraws

BLOCK_BYTES = 2**15
"""A read is widened to whole blocks, so they are small. The checksums then add 0.03% to a file."""

ReadRange = Callable[[int, int], bytes | memoryview]
"""Gives the bytes at an offset and a length, or fewer if the file ends first."""


class BlockChecksums:
    """The CRC-32 of each block of the bytes added so far. The last block may be short."""

    def __init__(self) -> None:
        self.values: list[int] = []
        self._room = 0

    def add(self, content: memoryview) -> None:
        while len(content):
            if not self._room:
                self.values.append(0)
                self._room = BLOCK_BYTES
            piece, content = content[: self._room], content[self._room :]
            self.values[-1] = zlib.crc32(piece, self.values[-1])
            self._room -= len(piece)


def read_exactly(read: ReadRange, offset: int, length: int) -> memoryview:
    content = memoryview(read(offset, length) if length else b"")
    if len(content) != length:
        raise DamagedDraws(f"the file ends before byte {offset + length:,}")
    return content


def read_verified(read: ReadRange, body: range, checksums: Sequence[int], offset: int, length: int) -> memoryview:
    """Read a part of `body`, the range of the file that the checksums cover."""
    if not length:
        return memoryview(b"")
    first, last = (offset - body.start) // BLOCK_BYTES, (offset + length - 1 - body.start) // BLOCK_BYTES
    blocks = body[first * BLOCK_BYTES : (last + 1) * BLOCK_BYTES]
    content = read_exactly(read, blocks.start, len(blocks))
    for start, expected in zip(range(0, len(blocks), BLOCK_BYTES), checksums[first : last + 1], strict=True):
        if zlib.crc32(content[start : start + BLOCK_BYTES]) != expected:
            raise DamagedDraws(f"the block at byte {blocks[start]:,} does not match its checksum")
    return content[offset - blocks.start :][:length]
