"""Runs a job on a server."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from drawbridge.app.client import Client, ServiceError
from drawbridge.app.commands.data_files import DataFiles, with_tables
from drawbridge.app.commands.outcome import FinishedJob, OnProgress
from drawbridge.app.commands.terminal import console, plain


@contextmanager
def run_remote(
    url: str, api_key: str | None, body: bytes, data: DataFiles, on_progress: OnProgress
) -> Iterator[FinishedJob]:
    with Client(url, api_key) as client:
        job_id = None
        try:
            with _uploaded(client, data) as table_ids, _interrupt_deferred():  # Until there is an id to cancel.
                job_id = client.submit(with_tables(body, table_ids))["id"]
            job = client.wait(job_id, on_progress)
        except KeyboardInterrupt:
            if job_id is None:
                raise
            job = client.cancel(job_id)
        except ServiceError as error:
            if job_id is None or error.status == 404:
                raise
            raise ServiceError(f"{error} (job {job_id} may still be running)", error.status) from None
        yield FinishedJob(job, lambda chosen: client.stream(job["id"], chosen.name))


@contextmanager
def _uploaded(client: Client, data: DataFiles) -> Iterator[list[str]]:
    """The tables are deleted afterwards, and the server keeps their rows for as long as the job needs them."""
    table_ids = []
    try:
        for path in data.paths:
            table_ids.append(client.upload(path, **data.options)["id"])
        yield table_ids
    finally:
        for table_id in table_ids:
            with suppress(ServiceError):
                client.delete_table(table_id)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """A first Ctrl-C is raised when the block ends, and a second at once."""

    def defer(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        console(stderr=True).print(plain("Cancelling as soon as the server answers. Ctrl-C again leaves at once."))

    usual = signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        interrupted = signal.signal(signal.SIGINT, usual) is not defer
    if interrupted:
        raise KeyboardInterrupt
