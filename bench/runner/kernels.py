"""Times CUDA C kernels: on the host against the same in OpenCL C on PoCL, and on a GPU against nvcc's build.

Also times the usual forms of some kernels, in CUDA and as OpenMP teams, against a plain loop.
"""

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


def idiom_rows(build: Path, file: str, rounds: int) -> list[list[str]]:
    """All on one core. A measurement is named KERNEL_FORM, and the form `loop` is the host compiler's."""
    executable = build / "bench" / f"kernels-{Path(file).stem}"
    execute([build / "bin/ferrycc", "-O3", "-fopenmp", FOLDER / file, "-o", executable, "-lm"])
    Build("Ferry", [executable], "host").require_device()
    program = Build("Ferry", ["env", "OMP_NUM_THREADS=1", executable], "host")
    for _ in range(rounds):
        program.run()
    kernels: dict[str, dict[str, float]] = {}
    for name, timing in program.best.items():
        kernel, form = name.split("_", 1)
        kernels.setdefault(kernel, {})[form] = timing.microseconds
    results = []
    for kernel, forms in kernels.items():
        plain = forms.pop("loop")
        results.append(
            [kernel, duration(plain), ", ".join(f"{form} {plain / own:.1f}×" for form, own in forms.items())]
        )
    return results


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
    idioms = [row for file in ("idioms.cu", "teams.c") for row in idiom_rows(build, file, rounds)]
    return (
        table([["Kernel", "Device", "Ferry", "Peer", "Speed-up"], *results])
        + note
        + "\n"
        + table([["On one core", "Plain loop", "Speed-up of each form"], *idioms])
    )
