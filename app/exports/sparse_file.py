"""A file in memory that holds only what was written to it."""

import io
from collections.abc import Buffer, Iterator

_PAGE_BYTES = 2**12


class SparseFile(io.RawIOBase):
    """What was never written reads as zeros, and takes no room."""

    def __init__(self) -> None:
        self._pages: dict[int, bytearray] = {}
        self._position = self._size = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def truncate(self, size: int | None = None) -> int:
        self._size = self._position if size is None else size
        return self._size

    def write(self, content: Buffer) -> int:
        source = memoryview(content).cast("B")
        for page, in_page, in_buffer in self._advance(len(source)):
            self._pages.setdefault(page, bytearray(_PAGE_BYTES))[in_page] = source[in_buffer]
        self._size = max(self._size, self._position)
        return len(source)

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer).cast("B")
        length = max(0, min(len(target), self._size - self._position))
        for page, in_page, in_buffer in self._advance(length):
            target[in_buffer] = self._pages.get(page, bytes(_PAGE_BYTES))[in_page]
        return length

    def _advance(self, length: int) -> Iterator[tuple[int, slice, slice]]:
        """Move over the next bytes. For each page that they touch, give their place in it and in the buffer."""
        done = 0
        while done < length:
            page, start = divmod(self._position, _PAGE_BYTES)
            count = min(_PAGE_BYTES - start, length - done)
            yield page, slice(start, start + count), slice(done, done + count)
            self._position, done = self._position + count, done + count
