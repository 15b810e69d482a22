"""Times Ferry on an NVIDIA GPU beside gcc's own offloading of the same OpenACC sources."""

import os
import shutil
from pathlib import Path

from gpu import CASES, Case, executable_for, race
from measure import BenchError, Build, Result, execute, gpu_name
from report import speed_table

FLAGS = (
    *("-O3", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=-lm", "-foffload-options=-misa=sm_75"),
    *("-fcf-protection=none", "-fno-stack-protector", "-no-pie"),
)


def build_with_gcc(case: Case, executable: Path) -> None:
    """gcc's assembler checks its PTX with any ptxas that it finds, for a GPU that CUDA 13's no longer knows."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "ptxas").exists()]
    flags = [*FLAGS, *["-ffast-math"] * case.fast_math]
    execute([shutil.which("gcc") or "gcc", *flags, case.twin, "-o", executable, "-lm"], {"PATH": ":".join(folders)})


def compare(build: Path, case: Case, rounds: int) -> Result:
    theirs = executable_for(build, case, "nvptx")
    build_with_gcc(case, theirs)
    # With the type named, libgomp stops if it cannot use the GPU.
    return race(build, case, Build("gcc nvptx", ["env", "ACC_DEVICE_TYPE=nvidia", theirs, *case.large]), rounds)


def section(build: Path, rounds: int) -> str:
    if not gpu_name():
        return "Not measured: this needs an NVIDIA GPU and gcc's nvptx offloading.\n"
    results, notes = [], ""
    for case in CASES:
        try:
            results.append(compare(build, case, rounds))
        except BenchError as error:
            notes += f"\nNot measured: {case.name}, because {' '.join(str(error).splitlines()[:2])}\n"
    return (speed_table(results) if results else "") + notes
