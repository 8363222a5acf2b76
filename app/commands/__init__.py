"""The `drawbridge` command. Each subcommand is one module, which imports what is slow to load only when it runs."""

import typer

from app.commands.serve import serve
from app.commands.worker import worker

cli = typer.Typer(
    help="Markov chain Monte Carlo as a REST service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(serve)
cli.command()(worker)
