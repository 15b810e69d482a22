"""Runs a kernel on the CUDA stand-in, through the driver's interface."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, c_void_p, create_string_buffer, pointer
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

STANDIN = Path(sys.argv.pop(1)).resolve() / "standin"
if not (STANDIN / "libcuda.so.1").exists():
    print("skipped: the build has no CUDA stand-in")
    sys.exit(77)
driver, nvrtc = CDLL(str(STANDIN / "libcuda.so.1")), CDLL(str(STANDIN / "libnvrtc.so.12"))

INVALID_PTX, ILLEGAL_ADDRESS, ASSERT, MISALIGNED, INVALID_ADDRESS_SPACE, LAUNCH_FAILED = 218, 700, 710, 716, 717, 719


@dataclass
class Outcome:
    result: int = 0  # of the first call that failed
    words: Sequence[int] = ()
    counts: dict | None = None
    printed: str = ""  # on standard output and error


class CallFailed(Exception):
    """The argument is the driver's result."""


def check(result: int) -> None:
    if result:
        raise CallFailed(result)


@cache
def compile_cuda(source: str) -> str:
    program, text = c_void_p(), create_string_buffer(1 << 22)
    check(nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernels.cu", 0, None, None))
    if nvrtc.nvrtcCompileProgram(program, 2, (c_char_p * 2)(b"--gpu-architecture=compute_80", b"--device-int128")):
        nvrtc.nvrtcGetProgramLog(program, text)
        raise AssertionError(text.value.decode())
    nvrtc.nvrtcGetPTX(program, text)
    return text.value.decode()


@contextmanager
def own_context(log: Path) -> Iterator[None]:
    """A fault ends a context. Its device process inherits `log` as its output."""
    context, saved = c_void_p(), {number: os.dup(number) for number in (1, 2)}
    with log.open("w") as file:
        for number in saved:
            os.dup2(file.fileno(), number)
    result = driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(byref(context), 0)
    for number, original in saved.items():
        os.dup2(original, number)
        os.close(original)
    check(result)
    driver.cuCtxSetCurrent(context)
    try:
        yield
    finally:
        driver.cuDevicePrimaryCtxRelease_v2(0)


def launch(ptx: str, name: str, words: Sequence[int], blocks: int, threads: int, stack: int) -> list[int]:
    module, function, memory = c_void_p(), c_void_p(), c_void_p()
    host = (c_uint64 * len(words))(*words)
    size = c_size_t(8 * len(words))
    check(driver.cuModuleLoadData(byref(module), ptx.encode()))
    check(driver.cuModuleGetFunction(byref(function), module, name.encode()))
    check(driver.cuCtxSetLimit(0, c_size_t(stack)))
    check(driver.cuMemAlloc_v2(byref(memory), size))
    check(driver.cuMemcpyHtoDAsync_v2(memory, host, size, None))
    check(driver.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, None, pointer(pointer(memory)), None))
    check(driver.cuMemcpyDtoHAsync_v2(host, memory, size, None))
    check(driver.cuCtxSynchronize())
    return list(host)


def run(
    ptx: str,
    name: str,
    words: Sequence[int] = (0,),
    blocks: int = 1,
    threads: int = 1,
    *,
    counted: bool = False,
    stack: int = 1024,
) -> Outcome:
    """The kernel takes a pointer to a copy of the 64-bit `words`. A counted launch runs its lanes in lock step."""
    outcome = Outcome()
    with tempfile.TemporaryDirectory() as folder:
        log, counts = Path(folder, "log"), Path(folder, "counts")
        with mock.patch.dict(os.environ, {"STANDIN_COUNTS": str(counts)} if counted else {}), own_context(log):
            try:
                outcome.words = launch(ptx, name, words, blocks, threads, stack)
            except CallFailed as failure:
                outcome.result = failure.args[0]
        outcome.printed = log.read_text()
        outcome.counts = json.loads(counts.read_text()) if counts.exists() else None
    return outcome
