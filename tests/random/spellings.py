"""Random programs for the normalising passes: calls, returns, gotos, loop spellings, walks and small aggregates.

Every signed value stays small, so that nothing overflows. Each iteration folds what it computes into a hash.
"""

from random import Random

ROWS, WIDTH, REGIONS, CALLEES = 19, 128, 8, 5
NARROW = ["c", "s"]  # signed char and short: they wrap when they are assigned
INTS = ["x", "y"]
UNSIGNED = ["u", "z"]
COUNTERS = ["int", "int", "long", "unsigned", "size_t", "short"]
DIRECTIVES = ["acc parallel loop", "acc kernels", "acc kernels loop", "omp target teams distribute parallel for"]

HEAD = f"""#include <stddef.h>
#include <stdio.h>
enum {{ ROWS = {ROWS}, WIDTH = {WIDTH} }};
typedef struct {{ short a; unsigned b[2]; }} pair;
typedef struct {{ pair p; signed char t; }} nest;
typedef struct {{ short first, count, other; }} limits;
typedef struct {{ int count, stride; const unsigned *data; }} view;
static int at(int i, int j) {{ return i * 2 + j; }}
static int clamp(int x, int n) {{ if (x < 0) return 0; if (x >= n) return n - 1; return x; }}
static void add(unsigned *to, unsigned amount) {{ *to += amount; }}
static void twist(short *a, short *b) {{ short old = *a; *a = (short)(*b + 1); *b = old; }}
static pair joined(pair p, pair q) {{ p.b[1] += q.b[0]; return (pair){{q.a, {{p.b[1], p.b[0]}}}}; }}
static unsigned item(const view *v, int k) {{ return v->data[k * v->stride]; }}
"""
LOCALS = "signed char c; short s; int x, y; unsigned u, h; size_t z; int j0, j1, j2;"
STARTS = """c = (signed char)(i * 37); s = (short)(i * 9001); x = i - 3; y = n; u = 1U - i; z = i; h = 0;
pair p = {s, {u}}, q = {.b[1] = 7}; nest e = {.t = c}; unsigned t[3] = {1, 2}; view v = {n % 5, 2, in + i};
"""


class Body:
    """The statements of a callee, or of one iteration of a region."""

    def __init__(self, random: Random, callees: int, returns: bool):
        self.random, self.callees, self.returns = random, callees, returns
        self.indices: list[str] = []
        self.labels: list[str] = []
        self.names = 0
        self.may_leave = self.may_continue = False

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def tiny(self) -> str:
        """An int of less than 2^15."""
        return self.pick(
            *NARROW,
            "i",
            "n",
            "p.a",
            "e.t",
            "g->first",
            "g->count",
            "g->other",
            str(self.random.randint(0, 5)),
            *self.indices,
        )

    def signed(self) -> str:
        a, b, c = self.tiny(), self.tiny(), self.tiny()
        return self.pick(
            a,
            f"({a} + {b})",
            f"({a} - {b} + {b} - 1)",
            f"({a} * 3 - {c})",
            f"({a} < {b} ? {a} : {b})",
            f"({a} >= {b} ? {a} : {b})",
            f"({a} > {b} ? {b} - 1 : {c})",
            f"({a} / (n + 1) * (n + 1) + {a} % (n + 1))",
            f"at({a}, {b})",
            f"clamp({a}, n + 1)",
        )

    def value(self, depth: int = 2) -> str:
        """An unsigned expression with no side effects."""
        if not depth:
            return self.pick(
                *UNSIGNED,
                lambda: f"(unsigned){self.pick(*INTS, self.signed)}",
                lambda: f"t[{self.random.randrange(3)}]",
                lambda: self.pick("p.b[0]", "q.b[1]", "e.p.b[0]", "row[3]", "item(&v, 2)"),
            )
        a, b = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            a,
            f"({a} {self.pick('+', '-', '*', '^')} {b})",
            f"({a} + {b} - {a})",
            f"({a} << 2)",
            f"({a} < {b} ? {b} : {a})",
            f"(unsigned)(signed char)({a})",
            f"(in + ({a} & 7))[({b} & 3) << 1]",
            f"*(&in[{a} & 15] + 2)",
        )

    def test(self) -> str:
        return self.pick(
            lambda: f"({self.value(1)} & {self.pick('1', '2', '6')})",
            lambda: f"{self.signed()} {self.pick('<', '>=', '!=')} {self.pick(*INTS, self.tiny)}",
            lambda: f"!({self.test()})",
        )

    def call(self) -> str:
        if not self.callees:
            return self.value()
        return f"f{self.random.randrange(self.callees)}({self.tiny()} & 15, n, g, in, row)"

    def store(self) -> str:
        number = self.pick(*INTS)
        return self.pick(
            lambda: f"h = h * 31 + {self.value()};",
            lambda: f"h = h * 31 + {self.value()};",
            lambda: f"{self.pick(*UNSIGNED, 't[1]', 'q.b[0]', 'row[3]')} {self.pick('=', '+=', '-=')} {self.value()};",
            lambda: f"{self.pick(*NARROW, 'p.a', 'e.t')} = {self.pick(*INTS, self.signed)};",
            lambda: f"{number} = {self.signed()};",
            lambda: f"{number} {self.pick('+=', '-=')} {self.pick('1', '2', 'n')};",
            lambda: f"if ({number} < {self.tiny()}) {number} = {self.tiny()};",
            lambda: f"h += {self.pick(f'{number}++', f'--{number}', 'u++', 'c--')};",
            lambda: f"add(&{self.pick('h', 'u', 'p.b[1]')}, {self.value(1)});",
            lambda: f"twist(&s, &{self.pick('s', 'p.a')});",
            lambda: self.pick(
                "p = joined(p, q);", "q = joined(q, e.p);", "e.p = p;", "p = (pair){q.a, {p.b[1], p.b[0]}};"
            ),
            lambda: f"u = {self.test()} ? {self.call()} : {self.value(1)};",
            lambda: f"h += {self.test()} && {self.call()} & 1;",
            "for (int k = 0; k < 3; k++) t[k] += t[2 - k] + k;",
        )

    def jump(self) -> str:
        jumps = [f"goto {label};" for label in self.labels]
        jumps += ["break;"] * self.may_leave + ["continue;"] * self.may_continue
        jumps += [f"return h + {self.value(1)};"] * self.returns
        return f"if ({self.test()}) {{ {self.store()} {self.pick(*jumps)} }}" if jumps else self.store()

    def walk(self) -> tuple[str, str, str]:
        """What goes before a loop, in it, and after it."""
        w, step = self.name("w"), self.pick("1", "2", "(n & 1)")
        return self.pick(
            ("", "", ""),
            (f"const unsigned *{w} = in;", f"h += *{w}++;", f"h += (unsigned)({w} - in);"),
            (f"unsigned *{w} = row + 40;", f"*--{w} += h; {w} += {step};", ""),
            (f"int {w} = i;", f"h ^= in[{w}]; {w} = {w} + {step};", f"h += {w};"),
            (f"size_t {w} = 60;", f"{w} -= {step}; row[{w}] += h;", ""),
            (f"int {w} = -2000000000;", f"{w} += 200000000; h += {w};", ""),
            (f"int {w} = 0;", f"h += in[{w}]; {w} += v.stride;", f"h += {w};"),
        )

    def header(self, j: str, kind: str) -> tuple[str, str, str, bool]:
        """A loop's start and end, its index as an int, and whether `continue` would skip its step."""
        first, bound = (
            self.pick("0", "1", "(i & 1)", "g->first"),
            self.pick("3", "(n % 5)", "(i % 4)", "v.count", "g->count", "(int)(row[5] & 3)"),
        )
        ahead = f"({first} + {self.pick('2', '(n % 3)')})"
        step = self.pick(f"{j}++", f"++{j}", f"{j} += 2", f"{j} = {j} + 1", f"{j} = 3 + {j}", f"{j} += n % 2 + 1")
        pointer, number = self.name("r"), f"(int){j}"
        return self.pick(
            (f"for ({kind} {j} = {first}; {j} < {bound}; {step}) {{", "}", number, False),
            (f"for ({kind} {j} = {first}; {bound} >= {j}; {step}, u += 3) {{", "}", number, False),
            (f"for ({kind} {j} = {first}; {j} != {ahead}; {j}++) {{", "}", number, False),
            (f"for ({kind} {j} = {bound}; {j} > {first}; {j}--) {{", "}", number, False),
            (f"for ({kind} {j} = {bound}; {j}-- > 0;) {{", "}", "i", False),
            (f"{kind} {j} = {bound}; while ({j}--) {{", "}", number, False),
            (f"{kind} {j} = {first}; while (++{j} < {bound}) {{", "}", number, False),
            (f"{kind} {j} = {first}; while ({j} < {bound}) {{", f"{step}; }}", number, True),
            (f"{kind} {j} = {first}; for (;;) {{ if ({j} >= {bound}) break;", f"{step}; }}", number, True),
            (f"{kind} {j} = {first}; do {{", f"}} while (++{j} < {bound});", number, False),
            (
                f"for (const unsigned *{pointer} = in + 1; {pointer} < in + {bound}; {pointer}++) {{ h += *{pointer};",
                "}",
                "i",
                False,
            ),
            (
                f"const unsigned *{pointer} = in; while ({pointer} != in + {ahead}) {{ h += *{pointer}++;",
                f"}} h += *{pointer};",
                "i",
                False,
            ),
        )

    def loop(self, depth: int) -> str:
        is_outer = self.random.random() < 0.3
        j = f"j{len(self.indices)}" if is_outer else self.name("k")
        start, end, index, steps_late = self.header(j, "" if is_outer else self.pick(*COUNTERS))
        before, inside, after = self.walk()
        if (is_outer or not start.startswith("for (")) and f"{j} =" in start and self.random.random() < 0.5:
            after += f" h += (unsigned){j};"
        outer = self.may_leave, self.may_continue
        self.may_leave, self.may_continue = self.random.random() < 0.3, not steps_late
        self.indices.append(index)
        parts = [self.statements(depth - 1), inside]
        self.random.shuffle(parts)
        self.indices.pop()
        self.may_leave, self.may_continue = outer
        return f"{{ {before}\n{start}\n{' '.join(parts)}\n{end} {after} }}"

    def skippable(self, depth: int) -> str:
        self.labels.append(label := self.name("past"))
        text = f"{self.jump()}\n{self.statements(depth - 1)}"
        self.labels.pop()
        return f"{{ {text}\n{label}: {self.store()} }}"

    def switch(self, depth: int) -> str:
        cases = (
            f"{case}: {self.statements(depth - 1)} {self.pick('break;', 'break;', 'break;', '')}"
            for case in ("case 0", "case 2", "default")
        )
        return f"switch ({self.value(1)} & 3) {{\n{chr(10).join(cases)} }}"

    def statement(self, depth: int) -> str:
        if not depth:
            return self.pick(self.store, self.store, self.store, self.store, self.jump)
        return self.pick(
            self.store,
            self.store,
            self.jump,
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: f"if ({self.test()}) {{ {self.statements(depth - 1)} }} else {self.store()}",
            lambda: self.pick(self.skippable(depth), self.skippable(depth), self.switch(depth)),
        )

    def statements(self, depth: int, most: int = 2) -> str:
        return "\n".join(self.statement(depth) for _ in range(self.random.randint(most // 2, most)))

    def text(self, depth: int, most: int) -> str:
        ending = self.pick("", "h += x + y * 3U + u + (unsigned)z + c + s + p.a + p.b[1] + q.b[0] + e.p.a + t[1];")
        return f"{STARTS}{self.statements(depth, most)}\n{ending}"


def callee(random: Random, number: int) -> str:
    body = Body(random, min(number, 2), returns=True).text(2, 2)
    parameters = "int i, int n, const limits *g, const unsigned *in, unsigned *row"
    return f"static unsigned f{number}({parameters})\n{{\n{LOCALS}\n{body}\nreturn h;\n}}\n"


def region(random: Random, number: int) -> str:
    directive = random.choice(DIRECTIVES)
    is_acc, body = directive.startswith("acc"), Body(random, CALLEES, returns=False).text(3, 4)
    data = (
        "copyin(in[0:WIDTH], g[0:1]) copy(out[0:ROWS*WIDTH])"
        if is_acc
        else "map(g[0:1], in[0:WIDTH], out[0:ROWS*WIDTH])"
    )
    outside, inside = (LOCALS, "") if is_acc and random.random() < 0.5 else ("", LOCALS)
    if outside and "parallel" in directive:
        data += " private(c, s, x, y, u, h, z, j0, j1, j2)"
    turn = f"{inside}\nunsigned *row = out + i * WIDTH;\n{body}\nrow[0] = h;"
    loop = f"for (i = 0; i < ROWS; i++) {{\n{turn}\n}}"
    if directive == "acc kernels":
        loop = random.choice([loop, f"{{ i = 0; while (i != ROWS) {{\n{turn}\ni++; }} }}"])
    last = "i" if directive == "acc kernels" and random.random() < 0.5 else "0"
    return f"""static int region{number}(int n, limits *g, unsigned *in, unsigned *out)
{{
int i; {outside}
#pragma {directive} {data}
{loop}
return {last};
}}
"""


def generate_spellings(seed: int) -> str:
    random = Random(seed)
    functions = [callee(random, number) for number in range(CALLEES)]
    functions += [region(random, number) for number in range(REGIONS)]
    regions = ", ".join(f"region{number}" for number in range(REGIONS))
    return f"""{HEAD}{"".join(functions)}
int main(void)
{{
static unsigned in[WIDTH], out[ROWS * WIDTH];
int (*regions[])(int, limits *, unsigned *, unsigned *) = {{{regions}}};
for (int r = 0; r < {REGIONS}; r++)
    for (int n = 0; n < 9; n += 1 + n / 2) {{
        for (int k = 0; k < ROWS * WIDTH; k++)
            out[k] = in[k % WIDTH] = k * 2654435761U >> 7;
        unsigned sum = (unsigned)regions[r](n, &(limits){{n % 3, (n + 1) % 4, 9}}, in, out);
        for (int k = 0; k < ROWS * WIDTH; k++)
            sum = sum * 33 + out[k];
        printf("region%d, n = %d: %u\\n", r, n, sum);
    }}
}}
"""
