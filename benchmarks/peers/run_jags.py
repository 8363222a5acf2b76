"""JAGS, through its command line. Starting it, compiling the model and writing the draws are not timed."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.peers import Request, Sampled


class Sampler:
    def __init__(self, name: str, data: dict[str, Any], parameters: list[str]) -> None:
        self._model, self._parameters = Path(__file__).parent / "jags" / f"{name}.bug", parameters
        self._data = "".join(f"{key} <- c({str(np.ravel(values).tolist())[1:-1]})\n" for key, values in data.items())

    def prepare(self, configuration: str, draws: int) -> None:
        """JAGS compiles anew on every run."""

    def sample(self, request: Request) -> Sampled:
        chains = range(1, request.chains + 1)
        script = [
            f"load {request.configuration}",
            f'model in "{self._model}"',
            "data in data.R",
            f"compile, nchains({request.chains})",
            *(f"parameters in seed{chain}.R, chain({chain})" for chain in chains),
            "pwd",  # The two lines that this prints start and stop the clock.
            "initialize",
            f"update {request.warmup}, by(0)",
            *(f"monitor {name}" for name in self._parameters),
            f"update {request.draws}, by(0)",
            "pwd",
            "coda *",
            "exit\n",
        ]
        with TemporaryDirectory() as name:
            folder = Path(name).resolve()
            (folder / "data.R").write_text(self._data)
            (folder / "script").write_text("\n".join(script))
            for chain in chains:
                seed = f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {100 * request.seed + chain}\n'
                (folder / f"seed{chain}.R").write_text(seed)
            command = ["timeout", str(request.limit), "jags", "script"]
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as jags:
                marks = [time.perf_counter() for line in jags.stdout or () if str(folder) in line]
            if jags.returncode == 124:
                raise TimeoutError
            columns = [
                line.split()[0].partition("[")[0] for line in (folder / "CODAindex.txt").read_text().splitlines()
            ]
            values = np.array([np.loadtxt(folder / f"CODAchain{chain}.txt", usecols=1) for chain in chains])
        table = values.reshape(request.chains, len(columns), request.draws).transpose(0, 2, 1)
        return {name: table[..., np.array(columns) == name] for name in self._parameters}, marks[1] - marks[0]
