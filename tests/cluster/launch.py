"""Starts a program on several ranks, under either MPI, and collects each rank's report."""

import json
import os
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))

from testing import DEVICE_SETTINGS, Outcome, Unavailable, execute, kind_of, needs_standin

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Probing for networks that are not there takes longer than most tests.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    # The launchers use hwloc, whose search for GPUs would load the stand-ins.
    "HWLOC_PLUGINS_BLACKLIST": "hwloc_opencl,hwloc_cuda,hwloc_gl",
}
OVER_TCP = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
TIME_LIMIT = "120"
TIMED_OUT = 124


@dataclass
class Job:
    """`mpi` names a folder of lib/ferry. With 0 ranks the program starts alone, without a launcher."""

    ranks: int
    devices: str = "host"
    mpi: str = "mpi"
    settings: dict = field(default_factory=dict)
    arguments: tuple = ()

    def __str__(self) -> str:
        return f"{self.ranks} ranks of {self.mpi} on {self.devices} {self.settings or ''} {self.arguments or ''}"


def launcher(build: Path, mpi: str) -> str:
    note = build / "lib/ferry" / mpi / "launcher"
    if not note.exists():
        raise Unavailable(f"Ferry was built without {'MPI' if mpi == 'mpi' else mpi}")
    return note.read_text().strip()


def compile_for(build: Path, mpi: str, words: list, program: Path) -> Path:
    launcher(build, mpi)
    program.parent.mkdir(parents=True, exist_ok=True)
    command = [build / "bin/ferrycc", "-O2", "-Wall", "-Wextra", "-Werror", *words, "-o", program]
    outcome = execute(command, os.environ | {"FERRY_MPI": mpi})
    outcome.require(outcome.status == 0, f"{program.name} does not compile")
    return program


def environment_of(build: Path, job: Job, scratch: Path) -> dict:
    environment = {name: value for name, value in os.environ.items() if name not in DEVICE_SETTINGS}
    if needs_standin(build, kind_of(job.devices)):
        paths = [str(build / "standin"), environment.get("LD_LIBRARY_PATH")]
        environment |= {"LD_LIBRARY_PATH": ":".join(filter(None, paths)), "STANDIN_STRICT": "1"}
    caches = {"FERRY_CACHE": str(build / "kernel-cache"), "POCL_CACHE_DIR": str(build / "pocl-cache")}
    own = {"FERRY_DEVICES": job.devices, "FERRY_REPORT": f"{scratch}/%r.json", "TMPDIR": str(scratch)}
    return environment | MPI_SETTINGS | caches | own | job.settings


def own_folder() -> tempfile.TemporaryDirectory:
    """For a job's TMPDIR. Open MPI's jobs race to make and remove a folder in one that they share."""
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # its daemon may still be tidying up


def run_job(build: Path, program: Path, job: Job) -> tuple[Outcome, list[dict]]:
    """Returns the outcome, and the reports in the order of the ranks."""
    start = [launcher(build, job.mpi), "-n", str(job.ranks)] if job.ranks else []
    with own_folder() as scratch:
        environment = environment_of(build, job, Path(scratch))
        outcome = execute(["timeout", TIME_LIMIT, *start, program, *job.arguments], environment)
        outcome.require(outcome.status != TIMED_OUT, f"{job}: it hangs")
        files = sorted(Path(scratch).glob("*.json"), key=lambda file: int(file.stem))
        return outcome, [json.loads(file.read_text()) for file in files]


def run_to_success(build: Path, program: Path, job: Job) -> tuple[Outcome, list[dict]]:
    outcome, reports = run_job(build, program, job)
    outcome.require(outcome.status == 0, f"{job}: it failed")
    outcome.require(len(reports) == max(job.ranks, 1), f"{job}: {len(reports)} ranks wrote a report")
    return outcome, reports
