"""Reads the PTX that NVRTC makes of the benchmark's kernels, and what ptxas says of it.

Each program starts on the idle CUDA stand-in, so the variants are those that its launches would choose on a GPU.
usage: check.py BUILD [PROGRAM...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
SOURCES = [*sorted(ROOT.glob("bench/programs/*.c")), ROOT / "examples/himeno.c", Path(__file__).with_name("table.c")]
ARGUMENTS = {"himeno": ["M", "2"]}

WIDE = r"ld\.global(\.nc)?\.(v2\.[fb]64|v4\.[fb]32)"
READ_ONLY = r"ld\.global\.nc"
# What a program's variants must hold, besides what is asked of all.
EXPECTED = {"stream": WIDE, "extrema": WIDE, "table": r"ld\.const", "mandelbrot": r"st\.global", "launch": None}
# A strip's loads are plain: marked as read-only, they took a third more sectors.
EXPECTED["jacobi"] = r"ld\.global"


@dataclass
class Kernel:
    name: str
    is_variant: bool
    ptx: str
    registers: int
    local_bytes: int  # of stack and spills

    def loops(self) -> str:
        """The text between each label and a later branch back to it."""
        labels = {found[1]: found.start() for found in re.finditer(r"^(\$\w+):", self.ptx, re.MULTILINE)}
        branches = re.finditer(r"bra(?:\.uni)?\s+(\$\w+);", self.ptx)
        return "".join(self.ptx[labels[branch[1]] : branch.start()] for branch in branches)

    def faults(self, expected: str | None) -> list[str]:
        rules = {
            "uses local memory": self.local_bytes or re.search(r"\.local\b", self.ptx),
            "divides in 64 bits in a loop": re.search(r"\b(div|rem)\.[su]64", self.loops()),
            "divides in 64 bits": self.is_variant and re.search(r"\b(div|rem)\.[su]64", self.ptx),
            f"lacks {expected}": self.is_variant and expected and not re.search(expected, self.ptx),
        }
        return [f"{self.name} {fault}" for fault, is_found in rules.items() if is_found]


def read_kernels(ptxas: str, path: Path) -> list[Kernel]:
    text = path.read_text()
    is_variant = path.with_suffix(".cu").read_text().startswith("#define FERRY_VARIANT")
    target = re.findall(r"^\.target (\w+)", text, re.MULTILINE)[0]
    command: list[str | Path] = [ptxas, "-v", f"-arch={target}", path, "-o", path.with_suffix(".cubin")]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    kernels = []
    for name, body in re.findall(r"^\.visible \.entry (\w+)\((.*?)^}", text, re.MULTILINE | re.DOTALL):
        usage = log[log.index(f"Function properties for {name}\n") :]
        local_bytes = re.findall(r"(\d+) bytes (?:stack frame|spill)", usage)[:3]
        registers = int(re.findall(r"Used (\d+) registers", usage)[0])
        short_name = re.sub(r"^ferry_kernel_|_[0-9a-f]{12}_\d+$", "", name)
        kernels.append(Kernel(short_name, is_variant, body, registers, sum(map(int, local_bytes))))
    return kernels


def run_on_standin(build: Path, source: Path, folder: Path, *switches: str, specialise: str = "") -> str:
    """Returns standard error. On an idle device a program's own check fails, so its status is not looked at."""
    program = folder / "program"
    subprocess.run([build / "bin/ferrycc", "-O1", "-D_GNU_SOURCE", source, "-o", program], check=True)
    settings = dict.fromkeys(switches, "1") | {
        "FERRY_SPECIALISE": specialise,
        "LD_LIBRARY_PATH": str(build / "standin"),
        "FERRY_DEVICES": "cuda",
        "FERRY_CACHE": str(folder / "cache"),
        "STANDIN_STRICT": "1",
        "STANDIN_KEEP": str(folder),
    }
    command = [str(program), *ARGUMENTS.get(source.stem, [])]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=120, check=False)
    if "ferry:" in run.stderr:
        sys.exit(f"{source.name}: {run.stderr}")
    return run.stderr


def compile_kernels(build: Path, source: Path, folder: Path, *switches: str, specialise: str = "") -> list[Path]:
    run_on_standin(build, source, folder, *switches, specialise=specialise)
    return sorted(folder.glob("*.ptx"), key=lambda path: int(path.stem))


def check(build: Path, ptxas: str, source: Path) -> list[str]:
    kernels = []
    for specialise in ("never", ""):
        with tempfile.TemporaryDirectory() as folder:
            paths = compile_kernels(build, source, Path(folder), "STANDIN_IDLE", specialise=specialise)
            kernels += [kernel for path in paths for kernel in read_kernels(ptxas, path)]
    expected = EXPECTED.get(source.stem, READ_ONLY)
    faults = [fault for kernel in kernels for fault in kernel.faults(expected)]
    if not kernels or (expected and not any(kernel.is_variant for kernel in kernels)):
        faults.append("a kernel or its variant was not compiled")
    for kernel in kernels:
        form = "variant" if kernel.is_variant else "general"
        print(f"{source.stem:18} {kernel.name:18} {form} {kernel.registers:4} registers")
    return [f"{source.name}: {fault}" for fault in faults]


def check_choices(build: Path) -> list[str]:
    """A kernel gets a variant for each set of assumptions, up to the bound, and its general form only on need."""
    with tempfile.TemporaryDirectory() as folder:
        paths = compile_kernels(build, ROOT / "tests/programs/schedule/gpu_variants.c", Path(folder))
        heads = [path.with_suffix(".cu").read_text().partition("//")[0] for path in paths]
    found = [
        " ".join(re.findall(r"_(APART|NARROW|WIDTH)\b", head) + re.findall(r"\) (\w+)$", head, re.MULTILINE))
        for head in heads
    ]
    twice = ["APART NARROW WIDTH", "NARROW", "APART NARROW", "APART"]
    sizes = ["NARROW 5 7", "NARROW 13 11", "NARROW"]
    expected = [*twice, *sizes, "", "APART NARROW ferry_table_0"]
    return [] if found == expected else [f"the variants are {found}, not {expected}"]


def check_steady_launches(build: Path) -> list[str]:
    """After the first few, a launch allocates nothing, looks nothing up, and waits only if the program does.

    A reduction into a variable of the host's makes no copy either. A loop that cannot tell waits once.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = run_on_standin(build, Path(__file__).with_name("steady.c"), Path(folder), "STANDIN_IDLE", "STANDIN_LOG")
    calls, batch = (log.split("round\n")[place].split() for place in (3, 5))
    faults = (
        [] if calls == ["cuLaunchKernel", "cuStreamSynchronize"] * 3 else [f"three launches made the calls {calls}"]
    )
    in_loop = batch[batch.index("cuLaunchKernel") :]
    waits_once = in_loop.count("cuLaunchKernel") == 6 and in_loop.count("cuStreamSynchronize") == 1
    return faults if waits_once else [*faults, f"a batch made the calls {in_loop}"]


def check_deferred_fault(build: Path) -> list[str]:
    """The first region of the batch faults, and the last one is the latest that ran when that shows."""
    source = Path(__file__).with_name("steady.c")
    line = source.read_text().splitlines().index("#pragma acc parallel loop") + 1
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run([build / "bin/ferrycc", source, "-o", program], check=True)
        settings = {"LD_LIBRARY_PATH": str(build / "standin"), "FERRY_DEVICES": "cuda", "FERRY_CACHE": folder}
        settings |= {"STANDIN_IDLE": "1", "STANDIN_FAILING_KERNEL": "13"}
        run = subprocess.run([program], env=os.environ | settings, capture_output=True, text=True, check=False)
    return [] if run.returncode and f"steady.c:{line}:" in run.stderr else [f"a deferred fault gave: {run.stderr}"]


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    ptxas = shutil.which("ptxas", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not ptxas or not (build / "standin/libnvrtc.so.12").exists():
        print("skipped: this needs the CUDA toolkit's ptxas and NVRTC")
        sys.exit(SKIPPED)
    chosen = [source for source in SOURCES if source.stem in sys.argv[2:] or len(sys.argv) == 2]
    faults = [fault for source in chosen for fault in check(build, ptxas, source)]
    if faults := faults + check_choices(build) + check_steady_launches(build) + check_deferred_fault(build):
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
