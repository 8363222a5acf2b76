"""R as a source of outside truth."""

import json
import subprocess

from tests.needs import lacking


def run_r(code, given, packages=()):
    """The value of `code`, in which `given` holds what was passed, as jsonlite reads it."""
    packages = ", ".join(f'"{name}"' for name in ("jsonlite", *packages))
    script = f"""
        for (name in c({packages})) if (!suppressMessages(require(name, character.only = TRUE))) quit(status = 77)
        given <- fromJSON(file("stdin"))
        cat(toJSON(local({{ {code} }}), digits = NA, auto_unbox = TRUE))
    """
    text = json.dumps(given, default=lambda array: array.tolist())
    done = subprocess.run(["Rscript", "-e", script], input=text, capture_output=True, text=True, check=False)
    if done.returncode == 77:
        lacking(f"R's {packages}")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
