"""Writes a CUDA program of random kernels whose threads never meet, and that prints a digest of each one's results.

A CPU runs these as loop nests. They spell their indices and guards in many ways, and some launches break what the nest
assumes: a divisor is 0, a sum wraps around, or an axis that the kernel ignores has several threads.
"""

import random

from random_kernels import MAIN

KERNELS = 12
CELLS = 2048
SHAPES = {
    1: [((5,), (64,)), ((3,), (100,)), ((70,), (1,)), ((1,), (96,)), ((3, 2), (32,))],
    2: [((3, 2), (16, 4)), ((2, 5), (32, 2)), ((4, 7), (9, 1))],
    3: [((2, 2, 3), (16, 2, 2)), ((3, 1, 2), (8, 4, 1))],
}
TYPES = ("int", "int", "int", "unsigned", "size_t", "long")


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.axes = "xyz"[: self.random.choice([1, 1, 2, 2, 3])]
        self.grid, self.block = self.random.choice(SHAPES[len(self.axes)])
        self.repeats = len(self.grid) > len(self.axes)  # several threads have the same index, so they may only add

    def argument(self) -> str:
        return self.random.choice(["n", "p.width", "p.inner.low", "p.small", "half", str(self.random.randrange(40))])

    def index(self, axis: str) -> str:
        block, size, thread = (f"{name}.{axis}" for name in ("blockIdx", "blockDim", "threadIdx"))
        constant = self.block["xyz".index(axis)]
        return self.random.choice(
            [
                f"{block} * {size} + {thread}",
                f"{thread} + {size} * {block}",
                f"(size_t){block} * {size} + {thread}",
                f"(int){block} * (int){size} + (int){thread}",
                f"{block} * {constant} + {thread}",
            ]
        )

    def moved(self) -> str:
        axis = self.random.choice(self.axes)
        start = self.random.choice([axis, axis, axis, f"({self.index(axis)})", f"(int)({self.index(axis)} + p.huge)"])
        if self.random.randrange(12) == 0:
            start = f"{self.random.choice(['threadIdx', 'blockIdx'])}.{axis}"
        if "huge" in start or self.random.randrange(2):
            return start
        return f"({start} {self.random.choice('+-')} {self.argument()})"

    def test(self, depth: int = 2) -> str:
        pick = self.random.randrange(8 if depth else 4)
        if pick < 3:
            relation = self.random.choice(["<", "<", "<=", ">", ">=", "==", "!="])
            sides = [self.moved(), self.argument()]
            self.random.shuffle(sides)
            return f"({sides[0]} {relation} {sides[1]})"
        if pick == 3:
            return "(in[own] % 5 != 0)"
        if pick == 4:
            return f"!{self.test(depth - 1)}"
        return f"({self.test(depth - 1)} {self.random.choice(['&&', '||'])} {self.test(depth - 1)})"

    def guard(self) -> str:
        """Mostly as programs have it, so that many threads pass."""
        axis = self.random.choice(self.axes)
        usual = [f"{axis} < p.width + n", f"{axis} + 1 <= 3 * p.width && {axis} > 0", f"p.inner.low <= (long){axis}"]
        return f"({self.random.choice(usual)})" if self.random.randrange(3) else self.test()

    def value(self, depth: int = 2) -> str:
        pick = self.random.randrange(9 if depth else 4)
        if pick < 4:
            leaves = ["a", self.moved(), self.argument(), f"in[own + {self.random.choice(['0', '1', 'n'])}]"]
            return f"(unsigned){leaves[pick]}"
        left, right = self.value(depth - 1), self.value(depth - 1)
        if pick == 4:
            divided = f"({self.random.choice(self.axes)} + 1) {self.random.choice('/%')} {self.divisor()}"
            return f"(unsigned)({divided})"
        if pick == 5:
            return f"({self.test(1)} ? {left} : {right})"
        if pick == 6:
            return f"({left} {self.random.choice(['<<', '>>'])} {self.random.choice(['n', 'p.width'])})"
        return f"({left} {self.random.choice('+*^-')} {right})"

    def divisor(self) -> str:
        return self.random.choice(["n", "p.width", "half", "20"])

    def statement(self) -> str:
        return self.random.choice(
            [
                f"a += {self.value()};",
                f"a ^= {self.value()};",
                f"if ({self.test()}) a = {self.value()};",
                f"for (int k = 0; k < n; k++) a += in[k * 8 + x] * in[{self.axes[-1]} + k];",
                f"for (int k = {self.index('x')}; k < 40 * n; k += blockDim.x * gridDim.x) "
                f"atomicAdd(&out[CELLS - {self.random.choice(['30', '1 - in[k] % 16'])}], in[k + 1]);",
                f"if (p.zero) a += {self.random.choice(self.axes)} / p.zero;",
                f"atomicAdd(&out[CELLS - 1 - {self.value(1)} % 16], {self.value(1)});",
                f"if ({self.guard()}) atomicAdd(out + CELLS - 20, 1U);",
            ]
        )

    def text(self, name: str) -> str:
        lines = [f"{self.random.choice(TYPES)} {axis} = {self.index(axis)};" for axis in self.axes]
        own = self.axes[-1]
        for axis in reversed(self.axes[:-1]):
            own = f"({own}) * (gridDim.{axis} * blockDim.{axis}) + {axis}"
        lines += [f"{self.random.choice(TYPES)} own = {own};", "int half = p.width / p.small;", "unsigned a = n;"]
        save = "atomicAdd(&out[own], a);" if self.repeats else "out[own] += a;"
        braces = 0
        for _ in range(self.random.randrange(4)):
            pick = self.random.randrange(7)
            braces += pick < 3
            guards = [f"if ({self.guard()}) {{", f"if (!{self.guard()}) return;", self.statement()]
            lines.append(guards[pick // 3])
        lines += [self.statement() for _ in range(self.random.randint(1, 3))]
        body = "\n".join([*lines, save, "}" * braces, save if self.random.randrange(8) == 0 else ""])
        return f"__global__ void {name}(const unsigned *in, unsigned *out, int n, struct given p)\n{{\n{body}\n}}"

    def launch(self, name: str) -> str:
        block = f"dim3({', '.join(map(str, self.block))})"
        block = block if self.random.randrange(2) else f"pass({block})"
        huge = self.random.choice(["0x7fffffe0", "0x80000005", "0xfffffff0", "3"])
        given = f"{{{self.random.randint(5, 70)}, {{{self.random.randint(-2, 3)}}}, 2, 0, {huge}}}"
        grid = f"dim3({', '.join(map(str, self.grid))})"
        return f"{{ struct given p = {given}; {name}<<<{grid}, {block}>>>(in, out, n, p); }}"


def generate(seed: int) -> str:
    kernels = {f"kernel{number}": Kernel(seed * KERNELS + number) for number in range(KERNELS)}
    return "\n".join(
        [
            f"enum {{ CELLS = {CELLS}, KERNELS = {KERNELS} }};",
            "struct given { int width; struct { long low; } inner; short small; int zero; unsigned huge; };",
            *(kernel.text(name) for name, kernel in kernels.items()),
            "dim3 pass(dim3 shape) { return shape; }",
            "void launch(int k, const unsigned *in, unsigned *out, int n) {",
            *(f"if (k == {k}) {kernel.launch(name)}" for k, (name, kernel) in enumerate(kernels.items())),
            f"}}{MAIN}",
        ]
    )
