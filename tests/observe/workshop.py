"""Builds and runs programs in a folder of their own, for the tests of the checker, the profile and the tutorial."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from testing import DEVICE_SETTINGS, Outcome, Unavailable, execute, finish

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent


@dataclass
class Workshop:
    build: Path
    folder: Path

    def compile(self, source: Path, *flags: str, compiler: str | None = None) -> Path:
        program = self.folder / source.stem
        environment = os.environ | ({"FERRY_CC": compiler} if compiler else {})
        outcome = execute([self.build / "bin/ferrycc", "-O2", *flags, source, "-o", program], environment)
        outcome.require(outcome.status == 0, f"{source.name} does not compile")
        return program

    def run(self, *command: str | Path, **settings: str) -> Outcome:
        inherited = {k: v for k, v in os.environ.items() if k not in DEVICE_SETTINGS and not k.startswith("FERRY_")}
        caches = {"FERRY_CACHE": str(self.build / "kernel-cache"), "POCL_CACHE_DIR": str(self.build / "pocl-cache")}
        return execute(list(command), inherited | caches | {"OMP_WAIT_POLICY": "passive"} | settings, self.folder)

    def run_on_ranks(self, ranks: int, source: Path, *flags: str, **settings: str) -> Outcome:
        if not (self.build / "lib/ferry/mpi").exists():
            raise Unavailable("Ferry was built without MPI")
        return self.run(self.build / "bin/ferry", "run", "-n", str(ranks), *flags, source, **settings)


def main(*cases: Callable[[Workshop], None]) -> None:
    """The arguments are the build folder and the name of a case."""
    case = next(case for case in cases if case.__name__ == sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        finish(lambda: case(Workshop(Path(sys.argv[1]).resolve(), Path(folder))))
