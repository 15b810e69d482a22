"""What each normalising pass makes of a small body. Usage: passes.py BUILD [CASE...]

A case gives the pass, the body of a parallel loop over i, and the IR after the pass. Names lose their numbers, and
spaces, brackets and conversions to long do not count.
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import FERRYCC, Project, main  # noqa: E402

SOURCE = """
double sqrt(double), fabs(double);
struct grid {{ int nx, ny; float *u; }};
typedef struct {{ float x, y; }} vec;
{callees}
void f(int n, int m, float *a, float *b, int *ints, vec *v, struct grid *g)
{{
#pragma acc parallel loop deviceptr(a, b, ints, v, g)
    for (int i = 0; i < {bound}; i++) {{ {body} }}
}}
"""


def plain(code: str) -> str:
    return re.sub(r"\(long\)|(?<=\d)L\b|_\d\d+\b|[\s(){}]", "", code)


class Passes(Project):
    def dump(self, name: str, body: str, callees: str = "", bound: str = "n", flags: tuple[str, ...] = ()) -> str:
        source = self.write("case.c", SOURCE.format(body=body, callees=callees, bound=bound))
        outcome = self.attempt(FERRYCC, "-O2", "--verify-ir", f"--dump-after={name}", "--emit=ir", *flags, source)
        self.assertEqual(outcome.status, 0, outcome.stderr)
        return outcome.stderr

    def check(self, name: str, before: str, after: str, callees: str = "", flags: tuple[str, ...] = ()):
        dump = self.dump(name, before, callees, flags=flags)
        body = re.search(r"^( *)loop .*?\{\n(.*?)^\1\}", dump, re.MULTILINE | re.DOTALL)[2]
        self.assertEqual(plain(body), plain(after), body)

    def test_inline(self):
        at = "static int at(int i, int j, int n) { return i * n + j; }"
        self.check("inline", "a[at(i, 2, m)] = b[i];", "a[i * m + 2] = b[i];", at)
        self.check(
            "inline",
            "ints[i] = i ? least(ints[0]) : 7;",
            "int chosen; if (i) { int result; int x = ints[0]; if (x < 0) result = 0; else result = x;"
            "chosen = result; } else chosen = 7; ints[i] = chosen;",
            "static int least(int x) { if (x < 0) return 0; return x; }",
        )

    def test_returns_from_a_loop(self):
        self.check(
            "inline",
            "ints[i] = find(b, m);",
            "int result; float *p = b; int n = m; int left = 0;"
            "for (int k = 0; k < n; k++) if (p[k]) { result = k; left = 1; break; }"
            "if (!left) result = -1; ints[i] = result;",
            "static int find(float *p, int n) { for (int k = 0; k < n; k++) if (p[k]) return k; return -1; }",
        )

    def test_recursion_stays(self):
        callee = "static int depth(int n) { return n ? 1 + depth(n / 2) : 0; }"
        self.check("inline", "ints[i] = depth(i);", "ints[i] = depth(i);", callee)

    def test_jumps(self):
        self.check("jumps", "if (i) goto out; a[i] = b[0]; out: b[i]++;", "if (!i) a[i] = b[0]; b[i]++;")
        self.check("jumps", "up: if (ints[i]--) goto up;", "up:; if (ints[i]--) goto up;")

    def test_switch(self):
        self.check(
            "jumps",
            "switch (ints[i]) { case 1: case 2: a[i]++; break; default: if (m) break; b[i]++; break; case 5: a[i]--; }",
            "int selector = ints[i]; if (selector == 1 || selector == 2) a[i]++; else if (selector == 5) a[i]--;"
            "else if (!m) b[i]++;",
        )
        self.assertIn("switch", self.dump("jumps", "switch (ints[i]) { case 1: a[i]++; case 2: b[i]++; }"))

    def test_values(self):
        self.check(
            "values",
            "float *row = &a[i * m]; int up = i - 1; if (up < 0) up = 0; *row++ = b[up]; *row++ = b[i << 1];",
            "a[i * m] = b[max(i - 1, 0)]; a[i * m + 1] = b[i * 2];",
        )
        self.check("values", "int y = i / m, x = i % m; a[y * m + x] = b[(y - 1) * m + x];", "a[i] = b[i - m];")
        self.check(
            "values",
            "float sum = b[i]; add(&sum, b); a[i] = sum;",
            "float sum = b[i]; sum += *b; a[i] = sum;",
            "static void add(float *to, const float *from) { *to += *from; }",
        )

    def test_narrowing(self):
        self.check("values", "a[i] = sqrt(fabs(b[i]));", "a[i] = __builtin_sqrtf(__builtin_fabsf(b[i]));")
        self.check("values", "a[i] = 1 + sqrt(b[i]);", "a[i] = (float)((double)1 + sqrt((double)b[i]));")

    def test_counted(self):
        loop = "for (int j = 0; j < m; j += 1) a[j] += b[i];"
        self.check("counted", "int j = 0; while (j != m) { a[j] += b[i]; j = j + 1; }", loop)
        self.check("counted", "int j; for (j = 0; m > j; ++j) a[j] += b[i];", loop)
        self.check(
            "counted",
            "for (float *p = a; p < a + m; p++) *p += b[i];",
            loop.replace("int", "long").replace("j", "offset"),
        )
        self.check(
            "counted", "int j = m; while (j--) a[j] += b[i];", "for (int j = m; j > 0; j -= 1) a[j - 1] += b[i];"
        )
        self.check(
            "counted", "int j; for (j = 0; j < m; j++) a[j] += b[i]; ints[i] = j;", loop + "ints[i] = max(m, 0);"
        )

    def test_aggregates(self):
        self.check(
            "aggregates",
            "vec d = v[i]; float t[2]; for (int k = 0; k < 2; k++) t[k] = d.x * b[k]; a[i] = t[0] - t[1];",
            "float d_x = v[i].x; float t_0; float t_1; t_0 = d_x * b[0]; t_1 = d_x * b[1]; a[i] = t_0 - t_1;",
        )

    def test_induction(self):
        self.check(
            "induction",
            "float *p = a; int k = i; for (int r = 0; r < n; r++) for (int c = 0; c < m; c++, k += 2) *p++ = b[k];",
            "for (int r = 0; r < n; r += 1) for (int c = 0; c < m; c += 1) a[r * m + c] = b[i + r * m * 2 + c * 2];",
        )

    def test_unflatten(self):
        dump = self.dump("unflatten", "a[i] = b[i % 32 * n + i / 32];", bound="n * 32")
        after = "(row = 0; < n; += 1) (column = 0; < 32; += 1) a[row * 32 + column] = b[column * n + row];"
        self.assertIn(plain(after), plain(dump))

    def test_hoist(self):
        loop = "if (i) for (int j = 0; j < g->nx; j++) a[j] += g->u[j];"
        self.check(
            "hoist",
            loop,
            "if (i) { int nx = (*g).nx; float *u = 0 < nx ? (*g).u : 0;for (int j = 0; j < nx; j += 1) a[j] += u[j]; }",
        )
        kept = "if (i) for (int j = 0; j < (*g).nx; j++) {}[j] += {};"
        self.check("hoist", loop, kept.format("a", "(*g).u[j]"), flags=("-fno-strict-aliasing",))
        self.check("hoist", "if (i) for (int j = 0; j < g->nx; j++) ints[j] += 2;", kept.format("ints", "2"))

    def test_parameters(self):
        dump = plain(self.dump("hoist", "a[i] = g->u[i * g->nx];", bound="g->ny"))
        self.assertIn(plain("int ny = (*g).ny; float *u = 0 < ny ? (*g).u : 0; int nx = 0 < ny ? (*g).nx : 0;"), dump)
        self.assertIn(plain("(i = 0; < ny; += 1) a[i] = u[i * nx];"), dump)


if __name__ == "__main__":
    main()
