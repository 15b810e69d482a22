"""Times CUDA C kernels: on the host against the same in OpenCL C on PoCL, and on a GPU against nvcc's build."""

import shutil
from pathlib import Path

from measure import BENCH, Build, build_peer, execute, gpu_name
from report import duration, table

FOLDER = BENCH / "kernels"
GPU_SCALE = "8"


def rows(place: str, ferry: Build, peer: Build, rounds: int) -> list[list[str]]:
    ferry.require_device()
    for _ in range(rounds):
        ferry.run()
        peer.run()
    times = {name: (timing.microseconds, peer.best[name].microseconds) for name, timing in ferry.best.items()}
    return [
        [name, place, duration(own), f"{duration(other)} ({peer.name})", f"{other / own:.2f}×"]
        for name, (own, other) in times.items()
    ]


def pocl_peer(folder: Path) -> Build:
    source = FOLDER / "pocl.c"
    executable = build_peer(folder, source, source.read_text(), ["gcc", "-O3", "-march=native"], ["-lOpenCL", "-lm"])
    return Build("PoCL", ["env", f"KERNELS={(FOLDER / 'kernels.cl').read_text()}", executable])


def section(build: Path, rounds: int) -> str:
    folder = build / "bench"
    folder.mkdir(exist_ok=True)
    source, executable = FOLDER / "kernels.cu", folder / "kernels-ferry"
    execute([build / "bin/ferrycc", "-O3", source, "-o", executable])
    results = rows("host", Build("Ferry", [executable], "host"), pocl_peer(folder), rounds)
    note = "\nNot measured against nvcc: that needs an NVIDIA GPU.\n"
    if (gpu := gpu_name()) and shutil.which("nvcc"):
        peer = build_peer(folder, source, source.read_text(), ["nvcc", "-O3", "-arch=native"], [])
        results += rows(gpu, Build("Ferry", [executable, GPU_SCALE], "cuda"), Build("nvcc", [peer, GPU_SCALE]), rounds)
        note = ""
    return table([["Kernel", "Device", "Ferry", "Peer", "Speed-up"], *results]) + note
