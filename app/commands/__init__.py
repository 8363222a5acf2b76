"""The `drawbridge` command. Each subcommand is one module, which imports what is slow to load only when it runs.

serve, worker   the daemons, over `daemon`
run             runs a job `here` or `remote`, and prints its `report` on the `terminal`
families        the registry
"""

import typer

from drawbridge.app.commands.families import families
from drawbridge.app.commands.run import run
from drawbridge.app.commands.serve import serve
from drawbridge.app.commands.worker import worker

cli = typer.Typer(
    help="Markov chain Monte Carlo as a REST service.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (serve, worker, run, families):
    cli.command()(command)
