"""Ten times the size of one region costs about ten times as much. Usage: growth.py BUILD

The compiler frees nothing, so its peak of memory counts the work of all that allocates. Time gets a generous bound.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import FERRYCC, Project, main  # noqa: E402

FACTOR = 10


def kernels(parameters: str, body: str, before: str = "") -> str:
    return f"void f(int n, {parameters})\n{{\n{before}\n#pragma acc kernels\n{{\n{body}\n}}\n}}\n"


def loop(body: str) -> str:
    return f"for (int i = 0; i < n; i++) {{\n{body}\n}}\n"


class Growth(Project):
    def cost(self, text: str) -> tuple[int, float]:
        words = [FERRYCC, "-O2", "--emit=c", self.folder / self.write("large.c", text), "-o", self.folder / "out.i"]
        _, status, usage = os.wait4(os.posix_spawn(FERRYCC, words, self.environment), 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss, usage.ru_utime

    def check(self, size, generate):
        small, large = self.cost(generate(size)), self.cost(generate(FACTOR * size))
        print(f"kilobytes and seconds: {small}, then {large}")
        self.assertLess(large[0], 1.2 * FACTOR * small[0])
        self.assertLess(large[1], 3 * FACTOR * max(small[1], 0.05))

    def test_loops_that_fuse(self):
        self.check(100, lambda count: kernels("double *restrict a, double *b", loop("a[i] += b[i];") * count))

    def test_loops_that_share_scalars(self):
        nest = (
            "for (i = 0; i < n; i++) { t = a[i]; a[n - i] = t * t; }\nfor (i = 0; i < n; i++) { t = a[i]; a[i] = t; }\n"
        )
        self.check(40, lambda count: kernels("double *a", nest * count, "int i; double t;"))

    def test_pointers(self):
        def chain(count):
            steps = "".join(f"a{k + 1}[i] = a{k}[i] + 1;\n" for k in range(count))
            return kernels(", ".join(f"double *a{k}" for k in range(count + 1)), loop(steps))

        self.check(100, chain)

    def test_accesses_to_one_array(self):
        def row(count):
            return kernels("double *a", loop("".join(f"a[i * {count} + {k}] += {k};\n" for k in range(count))))

        self.check(200, row)

    def test_variables(self):
        def chain(count):
            steps = "".join(f"int v{k + 1} = v{k} * 3 ^ a[i];\n" for k in range(count))
            return kernels("int *a", loop(f"int v0 = i;\n{steps}a[i] = v{count};"))

        self.check(200, chain)


if __name__ == "__main__":
    main()
