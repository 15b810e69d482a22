"""What the test runners share: comment headers, commands, and running a program on one device."""

import ctypes
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77
# Settings of the caller's that would send the work somewhere else.
DEVICE_SETTINGS = ("ACC_DEVICE_TYPE", "ACC_DEVICE_NUM", "OMP_DEFAULT_DEVICE", "OMP_TARGET_OFFLOAD")


class Failure(Exception):
    """The test failed; the argument says how."""


class Unavailable(Exception):
    """This machine lacks the device; the argument says why."""


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise Failure(f"{problem} (exit status {self.status})\n{self.stdout}{self.stderr}")


def headers(source: Path, key: str) -> list[str]:
    """The text of each `// key: text` line."""
    return re.findall(rf"^\s*// {re.escape(key)}: (.*)$", source.read_text(errors="replace"), re.MULTILINE)


def header_words(source: Path, key: str) -> list[str]:
    return shlex.split(" ".join(headers(source, key)))


def execute(command: list, environment: dict | None = None, folder: Path | None = None) -> Outcome:
    done = subprocess.run(
        command, env=environment, cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def has_gpu() -> bool:
    count = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def has_opencl() -> bool:
    count = ctypes.c_uint()
    try:
        loader = ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        return False
    return loader.clGetPlatformIDs(0, None, ctypes.byref(count)) == 0 and count.value > 0


def needs_standin(build: Path, kind: str) -> bool:
    """Whether the device runs through the stand-in folder: CUDA without a GPU, or OpenCL's checking layer."""
    if kind == "opencl" and not has_opencl():
        raise Unavailable("no OpenCL platform is installed")
    if kind == "opencl" and not (build / "standin/libOpenCL.so.1").exists():
        raise Unavailable("the OpenCL back end or its checking layer was not built")
    if kind == "cuda" and has_gpu():
        return False
    if kind == "cuda" and not (build / "standin/libcuda.so.1").exists():
        raise Unavailable("there is no GPU, and the CUDA stand-in was not built")
    return kind in ("cuda", "opencl")


def kind_of(devices: str) -> str:
    return re.split("[-:,]", devices)[0]


def run_on(build: Path, program: Path, devices: str, arguments: Sequence[str] = ()) -> tuple[Outcome, list[dict]]:
    """Runs the program with FERRY_DEVICES=devices. Returns the outcome and the report's devices.

    `opencl-gpu` is OpenCL's CPU device posing as a GPU, which gets the GPU form of the kernels. PoCL does not
    optimise that form, which takes it a third less time; the runs on `cuda` show what an optimiser makes of it.
    """
    environment = {name: value for name, value in os.environ.items() if name not in DEVICE_SETTINGS}
    if devices == "opencl-gpu":
        devices = "opencl"
        environment |= {"STANDIN_OPENCL_GPU": "1", "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable"}
    if needs_standin(build, kind_of(devices)):
        paths = [str(build / "standin"), environment.get("LD_LIBRARY_PATH")]
        environment |= {"LD_LIBRARY_PATH": ":".join(filter(None, paths)), "STANDIN_STRICT": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        environment |= {
            "FERRY_DEVICES": devices,
            "FERRY_REPORT": str(report),
            "FERRY_CACHE": str(build / "kernel-cache"),
            "POCL_CACHE_DIR": str(build / "pocl-cache"),
        }
        outcome = execute([program, *arguments], environment)
        return outcome, json.loads(report.read_text())["devices"] if report.exists() else []


def require_launches(outcome: Outcome, report: list[dict], devices: str) -> None:
    kind = kind_of(devices)
    outcome.require(any(d["kind"] == kind and d["launches"] for d in report), f"nothing ran on {kind}: {report}")


def fell_back(report: list[dict]) -> bool:
    return any(device["fallbacks"] for device in report)


def finish(test: Callable[[], None]) -> None:
    """Runs the test and exits with the status that CTest expects."""
    try:
        test()
    except Unavailable as reason:
        print(f"skipped: {reason}")
        sys.exit(SKIPPED)
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")
