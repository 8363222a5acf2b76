"""A TCP relay on loopback, in front of a server that a test has started, which can refuse or fall silent."""

import asyncio
import socket
import threading
from contextlib import contextmanager, suppress


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Relay:
    def __init__(self, target_port):
        self.port, self._target_port = free_port(), target_port
        self._writers, self._silent = set(), False

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._open())
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def fall_silent(self):
        """Go on accepting connections and bytes, and pass nothing on."""
        self._silent = True

    @contextmanager
    def closed(self):
        self._run(self._close())
        try:
            yield
        finally:
            self._run(self._open())

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _open(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", self.port)

    async def _close(self):
        self._server.close()
        for writer in list(self._writers):
            writer.transport.abort()
        await asyncio.sleep(0.05)

    async def _connect(self, reader, writer):
        target_reader, target_writer = await asyncio.open_connection("127.0.0.1", self._target_port)
        self._writers |= {writer, target_writer}
        await asyncio.gather(self._copy(reader, target_writer), self._copy(target_reader, writer))
        self._writers -= {writer, target_writer}

    async def _copy(self, reader, writer):
        with suppress(ConnectionError):
            while content := await reader.read(2**16):
                if not self._silent:
                    writer.write(content)
                    await writer.drain()
        writer.close()
