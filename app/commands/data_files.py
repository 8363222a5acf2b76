"""The files that `drawbridge run --data` names."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from drawbridge.app.commands.terminal import Exit, stop


class DataFiles(NamedTuple):
    paths: list[Path]
    options: dict[str, Any]
    """Those of an upload."""

    @classmethod
    def of(cls, paths: list[Path], options: list[str]) -> DataFiles:
        for path in paths:
            try:
                path.open("rb").close()
            except OSError as error:
                stop(Exit.BAD_INPUT, f"Cannot read {path}: {error.strerror}.")
        if options and not paths:
            stop(Exit.BAD_INPUT, "--read says how to read the files of --data, and there are none.")
        return cls(paths, {name: value for name, _, value in (option.partition("=") for option in options)})


def with_tables(body: bytes, table_ids: list[str]) -> bytes:
    """The job with these as its `target.table`. One that has no target is left for the usual message."""
    from drawbridge.app.jobs.parsing import parse_body

    job = parse_body([body]) if table_ids else None
    if not (isinstance(job, dict) and isinstance(job.get("target"), dict)):
        return body
    job["target"]["table"] = table_ids
    return json.dumps(job).encode()
