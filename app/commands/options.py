"""Options that more than one subcommand takes."""

from pathlib import Path
from typing import Annotated

import typer

Workers = Annotated[int | None, typer.Option(help="Jobs to run at once.", show_default="the cores available")]
DataDir = Annotated[Path | None, typer.Option(help="Where state is kept.", show_default="~/.local/share/drawbridge")]
Url = Annotated[str | None, typer.Option(envvar="DRAWBRIDGE_URL", help="A server to use, in place of this process.")]
ApiKey = Annotated[str | None, typer.Option(envvar="DRAWBRIDGE_API_KEY", help="The server's key, if it needs one.")]
