"""Installs the peers into their own environment, and calls them there."""

import os
import pickle
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.peers import PACKAGES, PROGRAMS

HERE = Path(__file__).parent
CallPeer = Callable[..., Any]
"""Takes the name of a method of `__main__.Host`, then its arguments."""


def is_available(peer: str) -> bool:
    """If it is not, this says how to install it."""
    if peer not in PROGRAMS:
        return True
    packages, check = PROGRAMS[peer]
    if is_missing := subprocess.run(["sh", "-c", check], capture_output=True).returncode:
        print(f"{peer} is not installed (apt-get install {packages}), so it is skipped.", file=sys.stderr)
    return not is_missing


@contextmanager
def peer_process(environment: Path, peers: Sequence[str], *packages: str) -> Iterator[CallPeer]:
    """`packages` are installed beside the peers' own."""
    python = environment.absolute() / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    packages += tuple(package for peer in peers for package in PACKAGES.get(peer, ()))
    pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", HERE / "constraints.txt", "numpy", *packages], check=True)

    # nutpie compiles with Numba, so PyTensor's C++ builds would only add to its compile time.
    variables = {**os.environ, "PYTENSOR_FLAGS": "cxx=", "PYTHONWARNINGS": "ignore", "PYTHONPATH": str(HERE.parents[1])}
    pipe = subprocess.PIPE
    with subprocess.Popen([python, "-m", "benchmarks.peers"], stdin=pipe, stdout=pipe, env=variables) as process:

        def call(*message: Any) -> Any:
            assert process.stdin
            assert process.stdout
            pickle.dump(message, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield call
