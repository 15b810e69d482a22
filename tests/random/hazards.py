"""Writes a random program of loops that tempt the analyses into a false proof. Usage: hazards.py SEED

Each function holds one region and prints a digest. A sequential build prints the same.
"""

import sys
from random import Random

from expressions import block

# Enough iterations for several threads, and a whole number of pages of unsigned values.
COUNT = 40960
COUNTERS = ("int", "int", "long", "unsigned", "size_t")
PRELUDE = f"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {{ N = {COUNT}, ROOM = 24 * N }};

/* Hides a value from the compiler. */
static long opaque(long value)
{{
    volatile long copy = value;
    return copy;
}}

/* Values that end where memory does, or start there. */
static unsigned *fenced(long count, int is_at_end, int is_writable)
{{
    static unsigned state = 1;
    long page = sysconf(_SC_PAGESIZE), bytes = (count * 4 + page - 1) / page * page;
    char *memory = (char *)mmap(0, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    if (mprotect(memory, bytes, PROT_READ | PROT_WRITE))
        abort();
    unsigned *values = is_at_end ? (unsigned *)(memory + bytes) - count : (unsigned *)memory;
    for (long at = 0; at < count; at++)
        values[at] = (state = state * 1664525u + 1013904223u) >> 16;
    if (!is_writable)
        mprotect(memory, bytes, PROT_READ);
    return values;
}}

static unsigned long digest(const unsigned *values, long count)
{{
    unsigned long sum = 0;
    for (long at = 0; at < count; at++)
        sum = sum * 1000003 + values[at];
    return sum;
}}
"""


class Hazard:
    """A function `work` with a region, and the code that calls it."""

    def __init__(self, random: Random, name: str, number: int):
        self.random, self.name, self.number = random, name, number
        self.counter = self.pick(*COUNTERS)
        self.outside: list[str] = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def in_turn(self, *choices):
        """So that a few seeds in a row cover them all."""
        return choices[self.number % len(choices)]

    def head(self, first: int = 0, end: str = "n") -> str:
        start = f"for ({self.counter} i ="
        upward = f"{start} {first}; i < {end}; i++)"
        strided = f"{start} {first}; i <= {end} - 1; i += {self.pick(1, 2)})"
        return self.pick(upward, upward, upward, strided, upward if first else f"{start} 0; i != {end}; i++)")

    def program(self, parameters: str, body: list[str], setup: list[str], arguments: str, result: str) -> list[str]:
        work = [f"static void work_{self.name}({self.counter} n, {parameters})", *block("", body)]
        call = [f"work_{self.name}(opaque(N), {arguments});", f'printf("{self.name} %lx\\n", {result});']
        return [*self.outside, *work, f"static void {self.name}(void)", *block("", setup + call), ""]

    def on_one_array(self, loop: list[str], before: tuple[str, ...] = ()) -> list[str]:
        """`a` has room on both sides."""
        body = [*before, "#pragma acc kernels copy(a[0:ROOM])", *loop]
        return self.program("unsigned *a", body, ["unsigned *a = fenced(ROOM, 0, 1);"], "a", "digest(a, ROOM)")

    def window(self) -> list[str]:
        """An inner loop whose bounds move with the outer index."""
        slope, width = self.pick(1, 1, 2), self.pick(0, 1, 1, 2)
        low, high = f"{slope} * i + 1", f"{slope} * i + {1 + width}"
        inner = self.pick(f"j = {low}; j <= {high}; j++", f"j = {high}; j >= {low}; j--")
        sign = self.pick(1, -1, -1)
        stride = self.pick(0, 1, 1, 2, 3) - sign * slope
        place = f"a[8 * N + {max(stride, 0)} * i - {max(-stride, 0)} * i {'+' if sign > 0 else '-'} j]"
        turn = block(f"for ({self.counter} {inner})", [f"{place} = s = s * 3 + {place};"])
        return self.on_one_array(block(self.head(), ["unsigned s = i;", *turn]))

    def rows(self) -> list[str]:
        """Rows whose length is known only at run time, and which may reach into each other."""
        before = [f"{self.counter} pitch = opaque({self.pick(3, 4, 5)}), width = opaque({self.pick(3, 4, 5)});"]
        written, read = self.pick("", "", " + 1"), self.pick("", "", " + 1", " + pitch")
        step = [f"a[i * pitch + j{written}] = a[i * pitch + j{read}] * 3 + i;"]
        inner = f"for ({self.counter} j = {self.pick('0', '0', 'i % 2')}; j < width; j++)"
        return self.on_one_array(block(self.head(), block(inner, step)), tuple(before))

    def narrow(self) -> list[str]:
        """A subscript that is cut to a narrower type, or whose product wraps."""
        place = self.pick("(unsigned short)(2 * i)", "(unsigned char)i", "(unsigned)i * 2 * half", "(unsigned short)i")
        loop = block(self.head(), [f"a[{place}] = a[{place}] * 3 + i;"])
        return self.on_one_array(loop, ("unsigned half = opaque(1L << 31);",) * ("half" in place))

    def aliases(self) -> list[str]:
        """Two pointers, which the call may aim at one array."""
        shift, kind = self.pick(0, 1, 4 * COUNT), self.pick("unsigned", "size_t", "int")
        anything = (shift, kind, self.pick(-1, 0, 1), False)
        shift, kind, offset, is_defaulted = self.in_turn((0, "unsigned", -1, False), (0, kind, -1, True), anything)
        parameters = f"unsigned *{'restrict ' * is_defaulted}out, const unsigned *in, {kind} offset"
        is_present = self.random.random() < 0.5
        body = [
            *["if (!in)", "    in = out;"] * is_defaulted,
            "#pragma acc kernels" + " present(out[0:N], in[0:N])" * is_present,
            *block(self.head(1), [f"out[i] = in[({kind})i + offset] * 3 + 1;"]),
        ]
        setup = ["unsigned *a = fenced(ROOM, 0, 1);", *["#pragma acc data copy(a[0:ROOM])"] * is_present]
        source = "(unsigned *)opaque(0)" if is_defaulted else f"a + {shift}"
        return self.program(parameters, body, setup, f"a, {source}, opaque({offset})", "digest(a, ROOM)")

    def through_pointer(self) -> list[str]:
        """A scalar that the loop changes by name, and may read through a pointer."""
        total = f"total_{self.name}"
        self.outside.append(f"static unsigned {total};")
        read = self.pick("*p", "p[zero]", "p[i * zero]", "p[a[i] * zero]")
        body = [
            "int zero = opaque(0);",
            f"#pragma acc kernels copy({total}, a[0:N]) copyin(p[0:1])",
            *block(
                self.head(), [self.pick(f"{total} += 3;", f"{total} = i;"), f"a[i] += {read};"][:: self.pick(1, -1)]
            ),
        ]
        target = self.pick(f"&{total}", f"&{total}", "a + N")
        setup = ["unsigned *a = fenced(N + 1, 0, 1);"]
        return self.program("unsigned *a, unsigned *p", body, setup, f"a, {target}", f"digest(a, N) + {total}")

    def live_out(self) -> list[str]:
        """A scalar that some iterations write, and that is read afterwards."""
        is_proved = self.random.random() < 0.5
        test = self.pick("a[i] % 1000 == 1", "1") if is_proved else self.pick("i == n / 2", "i == 0", "i > n")
        directive = "kernels" + self.pick("", " copy(last)") if is_proved else "parallel loop copy(last)"
        turn = self.pick(
            block(f"if ({test})", ["last = a[i] + i;", "a[i] = last * 3;"]),
            [f"if (!({test})) continue;", "last = a[i];", "last++;", "a[i] = last;"],
            ["static unsigned next;", "a[i] = next++;", "last = i;"] if is_proved else [f"if ({test}) last = i;"],
        )
        loop = block(f"for ({self.counter} i = 0; i < n; i++)", turn)
        body = ["unsigned last = 7;", f"#pragma acc {directive} copy(a[0:N])", *loop, "a[N] = last;"]
        return self.program("unsigned *a", body, ["unsigned *a = fenced(N + 1, 0, 1);"], "a", "digest(a, N + 1)")

    def reduction(self) -> list[str]:
        """Steps that look like a reduction, from a start that makes their order matter."""
        value = "(a[i] % 1000)"
        kind, start, step = self.in_turn(
            ("double", "NAN", f"r = fmax(r, {value});"),
            ("float", "NAN", f"r = fminf({value} + 2, r);"),
            ("double", "NAN", f"r = r > {value} ? r : {value};"),
            ("double", "NAN", f"if ({value} > r) r = {value};"),
            ("double", "NAN", f"if (i > n) r = fmax(r, {value});"),
            ("int", "1", "r = r && 100 / (i < 9 ? 1000 : a[i] % 2) > 0;"),
            ("int", "0", "r = r || a[i < 9 ? 0 : 2 * N] + 1;"),
            ("int", "5", f"if (i > n) r = r && {value};"),
            ("int", "0", f"r += {value} * 0.001 - 0.4;"),
            ("unsigned char", "0", f"if ({value} > r) r = {value};"),
            ("short", "0", "r = a[i] > r ? a[i] : r;"),
            ("long", "(1L << 40) + 1", f"r = fmaxf(r, {value});"),
        )
        body = [f"{kind} r = {start};", "#pragma acc kernels copyin(a[0:N])", *block(self.head(), [step])]
        body.append("*out = r != r ? 1234567 : (unsigned)(long)r;")
        setup = ["unsigned out, *a = fenced(N, 1, 0);"]
        return self.program("unsigned *a, unsigned *out", body, setup, "a, &out", "(unsigned long)out")

    def guarded(self) -> list[str]:
        """No clauses, and a test that keeps an access inside its array."""
        reach = self.pick(1, 1, 2, 5000)
        inside = self.pick(f"i >= {reach} && i < n - {reach}", f"i + 1 > {reach} && i + {reach} < n", "!edge[i]")
        if reach == 1:
            inside = self.pick(inside, "i != 0 && i != n - 1", "!(i == 0 || i == n - 1)", "i && 2 * i < 2 * n - 2")
        pair = f"x[i - {reach}] + x[i + {reach}]"
        turn = self.in_turn(
            [f"y[i] = {inside} ? {pair} : 1;"],
            [f"if ({inside}) y[i] = {pair};"],
            [f"if (!({inside})) continue;", f"y[i] = {pair};"],
            [f"if ({inside}) y[i + {reach}] = x[i];"],
            [f"for (int k = 0; k < ({inside}); k++) y[i] += {pair};"],
            [f"switch (({inside}) + mode) {{ case 1: y[i] = {pair}; break; case 2: y[i] = x[i + n]; }}"],
            ["y[i] = x[i];", "if (mode) x[i] = y[i + n];"],
            ["y[i] = x[i];", "if (edge[i] > 1) x[i] = 0;"],
            ["if (mode) y[i] = x[i + n / mode];", "else y[n - 1 - i] = x[i];"],
            ["for (long d = -2; d <= 2; d++) if ((long)i + d >= 0 && (long)i + d < (long)n) y[i] += x[i + d];"],
            [f"for ({self.counter} j = 0; j < i && j < 2; j++) y[i] += x[i - 1];"],
            [f"for ({self.counter} j = i; j < i + 3; j++) {{ if (j == n) break; y[i] += x[j]; }}"],
        )
        return self.on_fenced_arrays(turn, reach)

    def on_fenced_arrays(self, turn: list[str], reach: int) -> list[str]:
        directive = self.pick("acc parallel loop", "acc parallel loop", "acc kernels", "omp target teams loop")
        body = [f"#pragma {directive}", *block(f"for ({self.counter} i = 0; i < n; i++)", turn)]
        setup = [
            f"unsigned *x = fenced(N, {self.pick(0, 1)}, 0), *y = fenced(N, 0, 1), *edge = fenced(N, 0, 1);",
            f"for (int i = 0; i < N; i++) edge[i] = i < {reach} || i >= N - {reach};",
        ]
        parameters = "unsigned *x, unsigned *y, const unsigned *edge, int mode"
        return self.program(parameters, body, setup, "x, y, edge, opaque(0)", "digest(y, N)")

    def clamped(self) -> list[str]:
        """No clauses, and a subscript that stops or wraps around at the edges."""
        turn = self.in_turn(
            ["y[i] = x[i > 0 ? i - 1 : 0] + x[i + 1 < n ? i + 1 : n - 1];"],
            ["unsigned left = i - 1, last = n - 1;", "y[i] = x[left < last ? left : last];"],
            ["y[i] = x[(i + 1) % n] + x[(i + n - 1) % n];"],
            ["long left = (long)i - 1;", "if (left < 0) left = n - 1;", "y[i] = x[left];"],
            ["y[i] = x[i / 2] + x[(i + 5) & 1023] + x[i - (i > 0)];"],
            [f"{self.counter} row = i / 64, up = row ? row - 1 : n / 64 - 1;", "y[i] = x[up * 64 + i % 64];"],
            ["y[i + 1 == n ? 0 : i + 1] = x[i];"],
        )
        return self.on_fenced_arrays(turn, 1)

    def neighbours(self) -> list[str]:
        """No clauses, on parts of one block that touch, or that coincide."""
        step = self.pick("y[i] = x[i] * 3;", "if (x[i] % 2) y[i] = x[i] + 1;", "y[n - 1 - i] += x[n - 1 - i];")
        body = ["#pragma acc parallel loop", *block(self.head(), [step])]
        places = self.pick("a, a + N", "a + N, a", "a, a")
        setup = ["unsigned *a = fenced(2 * N, 0, 1);"]
        return self.program("unsigned *x, unsigned *y", body, setup, places, "digest(a, 2 * N)")


KINDS = {
    Hazard.window: 5,
    Hazard.rows: 2,
    Hazard.narrow: 1,
    Hazard.aliases: 5,
    Hazard.through_pointer: 2,
    Hazard.live_out: 3,
    Hazard.reduction: 4,
    Hazard.guarded: 7,
    Hazard.clamped: 3,
    Hazard.neighbours: 1,
}


def generate_hazards(seed: int) -> str:
    random = Random(seed)
    names, lines = [], []
    for kind, count in KINDS.items():
        for number in range(count):
            names.append(f"{kind.__name__}{number}")
            lines += kind(Hazard(random, names[-1], seed * count + number))
    return "\n".join([PRELUDE, *lines, "int main(void)", *block("", [f"{name}();" for name in names]), ""])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    print(generate_hazards(int(sys.argv[1])), end="")
