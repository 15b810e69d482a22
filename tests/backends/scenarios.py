"""Runs the programs in scenarios/ on stand-ins that pretend to be a particular device, and checks what Ferry did.

usage: scenarios.py BUILD SCENARIO
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from testing import Outcome, Unavailable, execute, finish, needs_standin, run_on  # noqa: E402

SOURCES = Path(__file__).resolve().with_suffix("")
BUILD = Path(sys.argv[1]).resolve()


def succeed(*command: str | Path) -> Outcome:
    outcome = execute(list(command))
    outcome.require(outcome.status == 0, f"{' '.join(map(str, command))} failed")
    return outcome


def build(source: str | Path, *flags: str, name: str = "") -> Path:
    program = BUILD / "scenarios" / (name or Path(source).stem)
    program.parent.mkdir(exist_ok=True)
    succeed(BUILD / "bin/ferrycc", "-O2", "-Wall", "-Werror", SOURCES / source, *flags, "-o", program)
    return program


def attempt(program: Path, device: str, *arguments: str, **settings: str) -> tuple[Outcome, dict]:
    if not needs_standin(BUILD, device):
        raise Unavailable("a real GPU cannot pretend")
    os.environ.update(settings)
    outcome, report = run_on(BUILD, program, device, arguments)
    for name in settings:
        del os.environ[name]
    return outcome, next((entry for entry in report if entry["kind"] == device), {})


def run(program: Path, device: str, *arguments: str, **settings: str) -> tuple[Outcome, dict]:
    outcome, report = attempt(program, device, *arguments, **settings)
    outcome.require(outcome.status == 0, f"{program.name} failed")
    return outcome, report


def hints() -> None:
    """Registered memory is copied without stages, and hints reach the driver where it takes them."""
    program = build("hints.c")
    for concurrent in (1, 0):
        outcome, _ = run(program, "cuda", STANDIN_LOG="1", STANDIN_CONCURRENT=str(concurrent))
        _, registered, pageable, managed = re.split(r"^step \w+$", outcome.stderr, flags=re.MULTILINE)
        outcome.require("cuLaunchHostFunc" not in registered, "registered memory is staged")
        outcome.require("cuLaunchHostFunc" in pageable, "memory that is no longer registered is not staged")
        counts = managed.count("cuMemAdvise"), managed.count("cuMemPrefetchAsync")
        outcome.require(counts == (concurrent, 2 * concurrent), f"advice and prefetches: {counts}")


def stacks() -> None:
    """Only recursion raises the limit, and the program's choice wins over the user's, which wins over Ferry's."""
    program = build("stacks.c")
    for arguments, settings, expected in (
        ([], {}, ["1024", "65536"]),
        ([], {"FERRY_STACK_SIZE": "100K"}, ["1024", "102400"]),
        (["4096"], {"FERRY_STACK_SIZE": "100K"}, ["4096", "4096"]),
    ):
        outcome, _ = run(program, "cuda", *arguments, **settings)
        outcome.require(outcome.stdout.split() == expected, f"the limits should be {expected}")
    for wrong in ("deep", "1G"):
        outcome, _ = attempt(program, "cuda", FERRY_STACK_SIZE=wrong)
        outcome.require(outcome.status > 0 and "FERRY_STACK_SIZE" in outcome.stderr, f"{wrong} is not refused")


def full_heap() -> None:
    run(build("full_heap.c"), "cuda")


def many_kernels() -> None:
    """Of a file's hundred kernels, only those that run are compiled, each once."""
    region = "#pragma acc parallel loop copy(values)\nfor (int i = 0; i < 64; i++) values[i] += {};\n"
    functions = "".join(f"void add_{n}(void) {{\n{region.format(n)}}}\n" for n in range(100))
    main = "int main(void) { add_7(), add_93(), add_7(); return values[9] != 107; }\n"
    if not needs_standin(BUILD, "cuda"):
        raise Unavailable("only the stand-in shows what NVRTC was given")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "many_kernels.c")
        source.write_text(f"static int values[64];\n{functions}{main}")
        settings = {"FERRY_DEVICES": "cuda", "FERRY_CACHE": f"{folder}/cache", "STANDIN_KEEP": folder}
        outcome = execute([build(source, "-O0")], os.environ | settings | {"LD_LIBRARY_PATH": str(BUILD / "standin")})
        kernels = [re.findall(r"\.entry \w*add_(\d+)", text.read_text()) for text in Path(folder).glob("*.ptx")]
    outcome.require(outcome.status == 0 and sorted(kernels) == [["7"], ["93"]], f"these were compiled: {kernels}")


def stack_pointer() -> None:
    outcome, report = run(build("stack_pointer.c", "-fopenmp"), "cuda")
    outcome.require((report["launches"], report["fallbacks"]) == (1, 1), f"only the stack needs the host: {report}")


def no_doubles() -> None:
    outcome, report = run(build("floats.c", "-lm"), "opencl", STANDIN_OPENCL_MODEST="1")
    outcome.require((report["launches"], report["fallbacks"]) == (2, 1), f"only one region needs the host: {report}")
    outcome.require("double precision" in outcome.stderr, "the warning does not give the reason")


def large_blocks() -> None:
    outcome, report = run(build("large_blocks.cu"), "opencl", STANDIN_OPENCL_MODEST="1")
    outcome.require((report["launches"], report["fallbacks"]) == (4, 1), f"4 slices and a fallback are due: {report}")


def opencl_variants() -> None:
    """A GPU gets a program for each variant. A CPU gets none, so PoCL builds the file once."""
    program = build("../../programs/schedule/gpu_variants.c", "-fopenacc", "-D_GNU_SOURCE")
    outcome, on_gpu = run(program, "opencl", STANDIN_OPENCL_GPU="1")
    _, on_cpu = run(program, "opencl")
    outcome.require(on_gpu["compiles"] >= 5 and on_cpu["compiles"] == 1, f"as a GPU {on_gpu}, and as a CPU {on_cpu}")


def opencl_for_gpus() -> None:
    """What clang makes of the text for AMD's, Intel's and NVIDIA's GPUs."""
    if not (clang := shutil.which("clang-19")):
        raise Unavailable("clang-19 is not installed")
    text = build("critical.c", "--emit=opencl")
    command = [clang, "-x", "cl", "-w", "-nogpulib", "-Xclang", "-finclude-default-header", "-S", "-emit-llvm", text]
    command += ["-o", "-"]
    amd = succeed(*command, "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa")
    fences = re.findall(r"call .*atomic_work_item_fence.*\(i32 \w+ 2, i32 \w+ 5, i32 \w+ 2\)", amd.stdout)
    amd.require(len(fences) >= 2, "`critical` lacks a fence of the device's scope on each side")
    amd.require("alloca" not in amd.stdout, "the kernel keeps a variable in scratch memory")
    takes_ptx = ["-Xclang", "-cl-ext=+cl_khr_int64_base_atomics", "-DFERRY_DEVICE_TAKES_PTX"]
    nvidia = succeed(*command, "-cl-std=CL1.2", "--target=nvptx64-nvidia-nvcl", *takes_ptx)
    nvidia.require(nvidia.stdout.count("membar.gl") >= 2, "`critical` lacks a fence of the device's scope")
    no_doubles = ["-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64", "-DFERRY_DEVICE_LACKS_DOUBLES"]
    succeed(*command, "-cl-std=CL3.0", "--target=spir64", *no_doubles)
    refused = execute([*command, "-cl-std=CL1.2", "--target=spir64"])
    refused.require("cannot order memory" in refused.stderr, "a GPU without such a fence runs `critical`")


if __name__ == "__main__":
    finish(globals()[sys.argv[2]])
