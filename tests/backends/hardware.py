"""Checks that only a real NVIDIA GPU can pass. Without one they are skipped.

usage: hardware.py BUILD CHECK
"""

import os
import shutil
import sys
from pathlib import Path

from scenarios import BUILD, Outcome, Unavailable, build, execute, finish, run_on

PROJECT = Path(__file__).resolve().parents[2]
HIMENO = PROJECT / "examples/himeno.c"
# Between them: reductions, barriers, shared memory, atomics, strided copies and hand-written kernels.
SANITIZED = (
    "openacc/levels.c",
    "openacc/reductions.c",
    "openacc/atomics.c",
    "openmp/strided_update.c",
    "cuda/blocks.cu",
)


def tool(name: str) -> Path:
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/local/cuda/bin")):
        raise Unavailable(f"{name} is not installed")
    return Path(path).resolve()


def architecture() -> str:
    """Asks the real driver's tool, which no stand-in replaces."""
    outcome = execute([tool("nvidia-smi"), "--query-gpu=compute_cap", "--format=csv,noheader"])
    if outcome.status != 0:
        raise Unavailable("there is no NVIDIA GPU")
    return "sm_" + outcome.stdout.split()[0].replace(".", "")


def run(program: Path, *arguments: str | Path) -> tuple[Outcome, dict]:
    outcome, report = run_on(BUILD, program, "cuda", arguments)
    if "Device not supported" in outcome.stdout:
        raise Unavailable("compute-sanitizer does not support this machine")
    outcome.require(outcome.status == 0, f"{program.name} {' '.join(map(str, arguments))} failed")
    outcome.require(report and report[0]["kind"] == "cuda" and report[0]["launches"], f"the GPU was idle: {report}")
    return outcome, report[0]


def cublas() -> None:
    toolkit = tool("nvcc").parent.parent
    if not (toolkit / "include/cublas_v2.h").exists():
        raise Unavailable("cuBLAS is not installed")
    libraries = toolkit / "lib64"
    program = build("cublas.c", f"-I{toolkit}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lcublas")
    architecture()
    run(program)


def offload_arch() -> None:
    """The driver takes what nvcc has finished, so nothing is compiled at run time."""
    os.environ["FERRY_SPECIALISE"] = "never"
    tool("nvcc")
    outcome, report = run(build(HIMENO, f"--offload-arch={architecture()}"), "XS", "3")
    outcome.require(report["compiles"] + report["cache_hits"] == 0, f"the embedded kernels were not used: {report}")


def sanitize(check: str) -> None:
    command = [tool("compute-sanitizer"), "--tool", check, "--error-exitcode", "9"]
    architecture()
    runs = [[build(HIMENO, name=f"{check}-himeno"), "XS", "2"]]
    runs += [[build(PROJECT / "tests/programs" / each, name=f"{check}-{Path(each).stem}")] for each in SANITIZED]
    for variants in ("never", "always"):
        os.environ["FERRY_SPECIALISE"] = variants
        for words in runs:
            run(*command, *words)


if __name__ == "__main__":
    finish({"cublas": cublas, "offload_arch": offload_arch}.get(sys.argv[2], lambda: sanitize(sys.argv[2])))
