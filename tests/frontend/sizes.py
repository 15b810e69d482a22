"""Huge sources: translation grows linearly, and what would explode meets a limit. Usage: sizes.py BUILD [GROUP]"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import FERRYCC, Project, main  # noqa: E402

REGIONS, FACTOR = 1000, 10
LOOP = "for (i = 0; i < n; i++)\n    a[i] = scaled(a[i]);"
DIRECTIVES = (
    "acc parallel loop copy(a[0:n])",
    "acc kernels",
    "omp target teams distribute parallel for map(a[0:n])",
    "offload target(mic) inout(a : length(n))\n#pragma omp parallel for",
)


def function(number: int, region: str) -> str:
    """A hundred lines or more."""
    plain = "".join(f"a[{line}]++;\n" for line in range(96))
    return f"void f{number}(int n, double *a)\n{{\nint i;\n{plain}{region}\n}}\n"


def with_directives(count: int) -> str:
    functions = (function(i, f"#pragma {DIRECTIVES[i % len(DIRECTIVES)]}\n{LOOP}") for i in range(count))
    return "static double scaled(double x) { return 2 * x; }\n" + "".join(functions)


def with_kernels(count: int) -> str:
    kernel = "__global__ void k{0}(double *a) {{ a[threadIdx.x] *= 2; }}\n"
    return "".join(kernel.format(i) + function(i, f"k{i}<<<1, n>>>(a);") for i in range(count))


class Growth(Project):
    """Up to 100,000 lines and 1,000 regions."""

    def cost(self, name: str, text: str) -> tuple[int, float]:
        """The peak of memory, and the processor's time outside the kernel, which waiting does not add to."""
        words = [FERRYCC, "-O2", "--emit=c", self.folder / self.write(name, text), "-o", self.folder / "out.i"]
        _, status, usage = os.wait4(os.posix_spawn(FERRYCC, words, self.environment), 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss, usage.ru_utime

    def check(self, name, generate):
        small, large = self.cost(name, generate(REGIONS // FACTOR)), self.cost(name, generate(REGIONS))
        print(f"kilobytes and seconds: {small}, then {large}")
        self.assertLess(large[0], 1.2 * FACTOR * small[0])
        # Quadratic growth would give FACTOR squared. Below a tenth of a second, the kernel's accounts are too coarse.
        self.assertLess(large[1], 5 * FACTOR * max(small[1], 0.1))

    def test_directives(self):
        self.check("large.c", with_directives)

    def test_cuda(self):
        self.check("large.cu", with_kernels)


def doubling(head: str, first: str, count: int, calls: int = 2) -> str:
    """Functions g0 to g<count>, each of which calls the one before it."""
    bodies = [first, *(f"g{i}(a); " * calls for i in range(count))]
    return "".join(f"{head} void g{i}(int *a) {{ {body} }}\n" for i, body in enumerate(bodies))


class Limits(Project):
    def translate(self, name, text):
        return self.attempt(FERRYCC, "--emit=ir", "-Minfo", self.write(name, text))

    def refuses(self, name, text, message):
        outcome = self.translate(name, text)
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stderr, rf"^{name}:\d+:\d+: error: .*{message}")

    def notes(self, text, message):
        outcome = self.translate("case.c", text)
        self.assertEqual(outcome.status, 0, outcome.stderr)
        self.assertIn(message, outcome.stderr)

    def test_nested_directives(self):
        for directive in ("acc data copy(x)", "omp target data map(x)"):
            self.refuses("deep.c", "void f(int x) {\n" + f"#pragma {directive}\n" * 3000 + ";}\n", "more than 2000")

    def test_nested_choices(self):
        choice = "#pragma omp metadirective when(user={condition(x)}: parallel) default(target)\n"
        self.refuses("deep.c", "void f(int x) {\n" + choice * 50 + "x = 1;}\n", "more than 6 deep")

    def test_nested_types(self):
        region = "void f(void) {\n#pragma acc serial\n;}\n"
        for link in ("typedef t{} *t{};", "typedef struct {{ t{} m; }} t{};"):
            chain = "\n".join(link.format(i, i + 1) for i in range(100000))
            self.refuses("deep.c", f"typedef int t0;{chain}\n{region}", "more than 2000")

    def test_nested_ranges(self):
        self.refuses("wide.c", "char t[9000][9000] = {[0 ... 8999] = {[0 ... 8999] = 1}};\n", "more than 4194304")

    def test_nested_offloads(self):
        calls = "_Cilk_offload g(" * 100 + "1" + ")" * 100
        self.refuses("deep.c", f"_Cilk_shared int g(int);\nint f(void) {{ return {calls}; }}\n", "more than 20 levels")

    def test_inlining_in_a_kernel(self):
        kernel = "__global__ void k(int *a) {{ g{}(a); }}\n"
        self.refuses("deep.cu", doubling("__device__", "++*a;", 300, 1) + kernel.format(300), "more than 200 levels")
        self.refuses("wide.cu", doubling("__device__", "++*a;", 40) + kernel.format(40), "more than 20000 calls")

    def test_a_wide_tree_of_routines(self):
        region = "void f(int *a) {\n#pragma acc parallel loop\nfor (int i = 0; i < 9; i++) g60(a + i);\n}\n"
        outcome = self.translate("wide.c", doubling("#pragma acc routine seq\n", "++*a;", 60) + region)
        self.assertEqual(outcome.status, 0, outcome.stderr)
        self.assertIn("routine g0", outcome.stdout)

    def test_proofs(self):
        loop = "void f(int *a) {{\n#pragma acc kernels copy(a[:9])\nfor (int v0 = 0; v0 < 9; v0++) {{\n{}}}}}\n"
        chain = "".join(f"int v{i + 1} = v{i} - v{i};\n" for i in range(60))
        self.notes(loop.format(f"{chain}a[v60] = 1;"), "may write the same")
        self.notes(loop.format("a[v0]++;\n" * 600), "shared among gangs")
        scattered = "".join(f"a[v0 * 600 + {i * 601}]++;\n" for i in range(600))
        self.notes(loop.format(scattered), "too many accesses")


if __name__ == "__main__":
    main()
