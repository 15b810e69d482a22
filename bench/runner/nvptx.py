"""Times Ferry on an NVIDIA GPU beside gcc's own offloading of the same OpenACC sources."""

import os
import shutil
from pathlib import Path

from measure import BenchError, Build, Program, Result, execute, gpu_name, programs
from report import speed_table

FLAGS = (
    *("-O3", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=-lm", "-foffload-options=-misa=sm_75"),
    *("-fcf-protection=none", "-fno-stack-protector", "-no-pie"),
)


def build_with_gcc(source: Path, executable: Path) -> None:
    """gcc's assembler checks its PTX with any ptxas that it finds, for a GPU that CUDA 13's no longer knows."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "ptxas").exists()]
    execute([shutil.which("gcc") or "gcc", *FLAGS, source, "-o", executable, "-lm"], {"PATH": ":".join(folders)})


def compare(build: Path, program: Program, rounds: int) -> list[Result]:
    arguments = program.arguments.get("cuda", [])
    ours, theirs = (build / "bench" / f"{program.source.stem}-{suffix}" for suffix in ("ferry", "nvptx"))
    build_with_gcc(program.source, theirs)
    execute([build / "bin/ferrycc", "-O3", program.source, "-o", ours])
    ferry = Build("Ferry", [ours, *arguments], "cuda")
    ferry.require_device()
    # With the type named, libgomp stops if it cannot use the GPU.
    peer = Build("gcc nvptx", ["env", "ACC_DEVICE_TYPE=nvidia", theirs, *arguments])
    for _ in range(rounds):
        ferry.run()
        peer.run()
    return [Result(name, program.bound, timing, peer.best[name], peer.name) for name, timing in ferry.best.items()]


def section(build: Path, rounds: int) -> str:
    if not gpu_name():
        return "Not measured: this needs an NVIDIA GPU and gcc's nvptx offloading.\n"
    (build / "bench").mkdir(exist_ok=True)
    results, notes = [], ""
    for name, program in programs().items():
        try:
            results += compare(build, program, rounds) if program.cuda_source.exists() else []
        except BenchError as error:
            notes += f"\nNot measured: {name}, because {' '.join(str(error).splitlines()[:2])}\n"
    return (speed_table(results) if results else "") + notes
