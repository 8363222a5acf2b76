"""`drawbridge serve`."""

from typing import Annotated

import typer

from drawbridge.app.commands.options import DataDir, Workers


def serve(
    host: Annotated[
        str | None, typer.Option(help="Beyond loopback, a key is needed.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free port.", show_default="8000")] = None,
    workers: Workers = None,
    data_dir: DataDir = None,
) -> None:
    """Start the service. Every setting is also an environment variable, DRAWBRIDGE_<NAME>."""
    from drawbridge.app.commands.daemon import run_daemon, serve_requests

    run_daemon(serve_requests, host=host, port=port, workers=workers, data_dir=data_dir)
