"""Warm child processes that each answer one call at a time.

Checking and sampling run in these, so that they cannot hold the server's GIL, exhaust its memory or crash it.
"""

import asyncio
import ctypes
import importlib
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import struct
import threading
import time
from typing import Any, Self

from drawbridge.app.cpus import use_one_blas_thread
from drawbridge.app.logs import configure_logs, describe_exception, log
from drawbridge.app.memory import collect_less, give_back, limit_memory, release_large_blocks
from drawbridge.app.settings import Settings

_SPAWN = multiprocessing.get_context("spawn")
_LENGTH = struct.Struct("<Q")
_RESTART_PAUSE_SECONDS = 2
_LONG_CALL_SECONDS = 0.1


class SharedControls(ctypes.Structure):
    """Memory that a child shares with its parent, so that a running call is steered and watched at no cost."""

    _fields_ = (
        ("stop", ctypes.c_bool),
        ("cores", ctypes.c_int),
        ("phase", ctypes.c_int),
        ("fraction", ctypes.c_double),
    )


class ChildDied(Exception):
    pass


class _Frames(list[bytes]):
    """A message, pickled into pieces, so that a large one is never copied whole."""

    def __init__(self, message: object) -> None:
        pickle.dump(message, self, pickle.HIGHEST_PROTOCOL)
        self[0] = _LENGTH.pack(sum(map(len, self))) + self[0]

    def write(self, frame: bytes) -> None:
        self.append(frame)


class Child:
    """The parent's handle on one process.

    `program` names a module that only the child imports. Its `prepare(settings, panel)` warms up, and returns the
    function that answers calls.
    """

    def __init__(self, program: str, settings: Settings) -> None:
        use_one_blas_thread()
        self.panel = _SPAWN.RawValue(SharedControls)
        self._socket, theirs = socket.socketpair()
        self._process = _SPAWN.Process(target=_answer_calls, args=(program, settings, self.panel, theirs))
        with theirs:
            self._process.start()
        self.pid = self._process.pid
        self.alive = True

    async def warm(self) -> None:
        self._reader, self._writer = await asyncio.open_unix_connection(sock=self._socket)
        await self._receive()

    async def call(self, message: object) -> Any:
        """Raises `ChildDied`. Cancelling a call kills the child."""
        try:
            for position, frame in enumerate(_Frames(message)):
                if position:
                    await self._writer.drain()
                    await asyncio.sleep(0)
                if self._writer.is_closing():
                    raise ChildDied
                self._writer.write(frame)
            return await self._receive()
        except ConnectionError:
            self.kill()
            raise ChildDied from None
        except BaseException:
            self.kill()
            raise

    async def _receive(self) -> Any:
        try:
            (length,) = _LENGTH.unpack(await self._reader.readexactly(_LENGTH.size))
            return pickle.loads(await self._reader.readexactly(length))
        except asyncio.IncompleteReadError, ConnectionError:
            raise ChildDied from None

    def kill(self) -> None:
        self.alive = False
        self._process.kill()

    def was_killed(self) -> bool:
        """For a child that has died: whether that was done to it, by an operator or the kernel."""
        return self.reap() == -signal.SIGKILL

    async def ended(self) -> None:
        loop, exited = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._process.sentinel, exited.set)
        try:
            await exited.wait()
        finally:
            loop.remove_reader(self._process.sentinel)
        self._writer.close()

    def reap(self) -> int | None:
        self.kill()
        self._process.join()
        return self._process.exitcode


class Pool:
    """Keeps `size` children warm, and replaces any that dies. With `on_demand`, none starts until one is wanted."""

    def __init__(self, program: str, size: int, settings: Settings, on_demand: bool = False) -> None:
        self._program, self.size, self._settings = program, size, settings
        self._warm: set[Child] = set()
        self._idle: asyncio.LifoQueue[Child] = asyncio.LifoQueue()  # The last one used has the warmest caches.
        self.started, self.wanted = asyncio.Event(), asyncio.Event()
        if not on_demand:
            self.wanted.set()

    async def __aenter__(self) -> Self:
        self._keepers = [asyncio.create_task(self._keep(first=index == 0)) for index in range(self.size)]
        await asyncio.sleep(0)  # Spawns the first child now, to load while the caller does.
        return self

    async def __aexit__(self, *_: object) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    @property
    def ready(self) -> int:
        return len(self._warm)

    async def acquire(self) -> Child:
        """Wait for an idle child, which the caller must `release`."""
        self.wanted.set()
        while not (child := await self._idle.get()).alive:
            pass
        return child

    def release(self, child: Child) -> None:
        if child.alive:
            self._idle.put_nowait(child)

    async def _keep(self, first: bool) -> None:
        await self.wanted.wait()
        if not first:
            await self.started.wait()  # The first may have kernels to compile, which the rest then find on disk.
        while True:
            try:
                await self._keep_one()
            except (ChildDied, OSError) as error:
                log("A child process did not start", logging.ERROR, exception=describe_exception(error))
                await asyncio.sleep(_RESTART_PAUSE_SECONDS)

    async def _keep_one(self) -> None:
        child = Child(self._program, self._settings)
        try:
            await child.warm()
            log("A child process is warm", logging.DEBUG, program=self._program, pid=child.pid)
            self._warm.add(child)
            self._idle.put_nowait(child)
            self.started.set()
            await child.ended()
        finally:
            self._warm.discard(child)
            exit_code = child.reap()
        log("A child process ended", logging.WARNING, program=self._program, pid=child.pid, exit_code=exit_code)


def _answer_calls(program: str, settings: Settings, panel: SharedControls, connection: socket.socket) -> None:
    """The whole life of a child."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # These reach a whole process group; the parent decides what to stop.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    configure_logs(settings.log_level)
    release_large_blocks()
    settings = settings.model_copy(update={"max_memory_mb": limit_memory(settings.max_memory_mb)})
    answer = importlib.import_module(program).prepare(settings, panel)
    collect_less()

    def send(reply: object) -> None:
        for frame in _Frames(reply):
            connection.sendall(frame)

    incoming = connection.makefile("rb")
    try:
        send(None)
        while incoming.read(_LENGTH.size):
            started = time.process_time()
            send(answer(pickle.load(incoming)))
            if time.process_time() - started > _LONG_CALL_SECONDS:
                give_back()  # Or its leavings would count against the next call's memory.
    except ConnectionError, EOFError:
        pass
    except BaseException as error:
        log("A child process failed", logging.ERROR, exception=describe_exception(error))
        os._exit(1)  # Before the socket closes, at which the parent would kill it and so hide how it ended.


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
