"""Each line of instructions.txt gives its result on the executor, and NVIDIA's math library gives the host's."""

import math
import re
import struct
import unittest
from pathlib import Path

import device

WARP = 32
FORMATS = {16: "e", 32: "f", 64: "d"}
LINES = [line for line in Path(__file__).with_suffix(".txt").read_text().splitlines() if line[:1].isalpha()]


def read_value(text: str, type_name: str) -> tuple[int, int]:
    """Returns the width of the register, and the value's bits."""
    width, _, text = text.rpartition(":")
    bits = int(width or 32 * type_name.endswith("x2") or max(16, int(re.findall(r"\d+", type_name)[0])))
    if not re.search(r"\.|p|inf|nan", text):
        return bits, int(text, 0) % 2**bits
    number = float.fromhex(text) if "0x" in text else float(text)
    return bits, int.from_bytes(struct.pack(FORMATS[bits], number), "little")


class Case:
    """Each thread has five words for it: the result and the sources."""

    def __init__(self, line: str) -> None:
        self.opcode, *sources, _, result = line.split()
        types = re.findall(r"\.((?:[busf]|bf)\d+(?:x2)?)", self.opcode)
        self.sources = [read_value(source, types[-1]) for source in sources]
        self.width, self.result = read_value(result, types[0])
        self.is_atomic = self.opcode.startswith(("atom", "red"))

    def words(self) -> list[int]:
        values = [value for _, value in self.sources]
        return [values[0] if self.is_atomic else 0, *values, 0, 0, 0][:5]

    def ptx(self) -> str:
        text = "".join(f".reg .{f'b{w}' if w > 1 else 'pred'} v{i}; " for i, (w, _) in enumerate(self.sources))
        text += f".reg .{f'b{self.width}' if self.width > 1 else 'pred'} d;\n"
        for i, (width, _) in enumerate(self.sources):
            text += f"ld.b64 t, [at+{8 + 8 * i}]; "
            text += (
                f"mov.b64 v{i}, t;\n"
                if width == 64
                else f"cvt.u{width}.u64 v{i}, t;\n"
                if width > 1
                else f"setp.ne.b64 v{i}, t, 0;\n"
            )
        names = [f"v{i}" for i in range(len(self.sources))]
        if self.is_atomic:
            text += f"{self.opcode} {'d, ' * self.opcode.startswith('atom')}[at], {', '.join(names[1:])};\n"
        else:
            store = f"st.b{self.width} [at], d;" if self.width > 1 else "@d st.b8 [at], 1;"
            text += f"{self.opcode} d, {', '.join(names)}; {store}\n"
        return f"{{ {text} }} add.u64 at, at, 40;\n"


def kernel(cases: list[Case]) -> str:
    return f"""
.version 7.8
.target sm_80
.address_size 64
.visible .entry cases(.param .u64 words) {{
.reg .b64 at, t; .reg .b32 thread;
ld.param.u64 at, [words]; mov.u32 thread, %tid.x; mad.wide.u32 at, thread, {40 * len(cases)}, at;
{"".join(case.ptx() for case in cases)}
}}"""


# How far each may be from the host's, in units of the last place.
FUNCTIONS = {"sin": 3, "tan": 3, "atan": 3, "exp": 2, "expm1": 2, "log": 2, "sinh": 3, "erfc": 6, "sqrt": 0}
ARGUMENTS = [0.001, 0.3, 1.0, 2.5, 17.25, 300.5]


class Instructions(unittest.TestCase):
    def test_table(self) -> None:
        cases = [Case(line) for line in LINES]
        words = [word for case in cases for word in case.words()]
        for threads in (1, WARP):
            outcome = device.run(kernel(cases), "cases", words * threads, threads=threads, counted=True)
            self.assertEqual((outcome.result, outcome.printed), (0, ""))
            for i, (line, case) in enumerate(zip(LINES, cases, strict=True)):
                with self.subTest(line, threads=threads):
                    self.assertEqual({hex(word) for word in outcome.words[5 * i :: len(words)]}, {hex(case.result)})

    def test_math_library(self) -> None:
        calls = [(name, x) for name in FUNCTIONS for x in ARGUMENTS] + [("sin", 1e22), ("tan", 1e300)]
        branches = "".join(f"if (which == {i}) *x = {name}(*x);" for i, name in enumerate(FUNCTIONS))
        ptx = device.compile_cuda(
            'extern "C" __global__ void calls(long *words) {'
            f"long which = words[2 * threadIdx.x]; double *x = (double *)words + 2 * threadIdx.x + 1; {branches} }}"
        )
        words = [word for name, x in calls for word in (list(FUNCTIONS).index(name), read_value(x.hex(), "f64")[1])]
        for counted in (False, True):
            outcome = device.run(ptx, "calls", words, threads=len(calls), counted=counted)
            for (name, x), word in zip(calls, outcome.words[1::2], strict=True):
                expected, (value,) = getattr(math, name)(x), struct.unpack("d", word.to_bytes(8, "little"))
                self.assertLessEqual(abs(value - expected), FUNCTIONS[name] * math.ulp(expected), f"{name}({x})")


if __name__ == "__main__":
    unittest.main()
