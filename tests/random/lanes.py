"""Random regions made of what the CPU's vectoriser rewrites: edges, masks, callees, small aggregates and panels."""

from expressions import ELEMENT, INTEGERS, REALS, Scope, Value, block, narrowed
from generate import Region, nested

NARROW = ("unsigned char", "signed char", "unsigned short", "_Bool", "unsigned")
CALLEES = """
typedef struct { float x; int y[2]; } triple;

static int advanced(int *state, int by)
{
    *state = (*state * 3 + by) % 101;
    if (*state < 0)
        return -*state;
    return *state / 2;
}

static triple turned(triple t, int by)
{
    return (triple){t.y[1], {(int)t.x, (t.y[0] + by) % 101}};
}

static float summed(const float *values, int count)
{
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += values[k];
    return sum;
}
"""


class LaneRegion(Region):
    """Its innermost index is always `i`, and most subscripts move with it."""

    prelude = CALLEES
    gathers = False

    def subscript(self, scope: Scope) -> str:
        k = self.pick(*scope.indices[1:], "2")
        inside = (
            "i",
            f"{k}",
            f"i + {k}",
            f"{k} * stride + i",
            f"(long)i - {k} < 0 ? 0 : i - {k}",
            f"i + {k} >= 700 ? 699 : i + {k}",
            f"(i + {k}) % (10 * stride)",
            f"i / stride + {k}",
            f"2 * i + {k}",
            f"(i ^ {self.pick('inner', '32', '(inner > 0) << 6')}) + {k}",
            "(i >> inner % 7 << (inner % 7 + 1)) | (i & ((1 << inner % 7) - 1))",
            f"((in_short[i] & {self.pick(31, 255)}) + {k}) % (stride + 20)",
        )
        return self.pick(*inside, *inside[:4] * 2, *("3 * i", f"i * stride + {k}") * self.gathers)

    def condition(self, scope: Scope, depth: int = 1) -> str:
        if self.chance(0.7):
            return super().condition(scope, depth)
        k = self.pick(*scope.indices[1:], "inner")
        edges = (f"i != {k} + 64", f"i + {k} < 500", f"i >= 33 && i - 20 > {k}", f"i < 9 || i > 90 + {k}")
        return f"({self.pick(*edges)})"

    def inner_loop(self, scope: Scope, body) -> list[str]:
        if self.chance(0.6):
            return super().inner_loop(scope, body)
        k = self.name("k")
        first, end = self.pick(
            ("i", "i + inner"),
            ("i < 4 ? 0 : i - 4", "i + 3 > 800 ? 800 : i + 3"),
            ("0", "(i < 45 ? i : 45)"),
            ("i", "90"),
        )
        if end == "90" or "45" in end:
            head = f"for (int {k} = {first}; {k} {self.pick('<', '<=')} {end}; {k}++)"
        else:
            head = f"for (int {k} = {first}; {k} < ({end}); {k} += {self.pick(1, 1, 2)})"
        return block(head, body(scope.with_index(k)))

    def statement(self, scope: Scope, depth: int) -> list[str]:
        if self.chance(0.6):
            return super().statement(scope, depth)
        target, v, c = self.pick(*scope.locals).text, self.name("v"), self.name("c")
        a, b, test = self.element(scope), self.element(scope), self.condition(scope)
        idioms = {
            "pointer": [f"int {v} = {a};", f"{target} = advanced(&{v}, {b});", f"{target} = ({target} + {v}) / 2;"],
            "struct": [
                f"triple {v} = {{{a}, {{(int){b}}}}};",
                f"if {test} {v} = turned({v}, 3);",
                f"{target} = (int)({v}.x + {v}.y[0] + {v}.y[1]) / 3;",
            ],
            "array": [
                f"{self.pick('int', *REALS)} {v}[3];",
                f"for (int {c} = 0; {c} < 3; {c}++) {v}[{c}] = {c} ? {v}[{c} - !!{c}] - {c} : {a};",
                f"{target} = (int)({v}[0] + {v}[2]) / 3;",
            ],
            "table": [
                f"const int {v}[3] = {{1, -2}};",
                f"for (int {c} = 0; {c} < 3; {c}++) {target} = (int)({target} + {v}[{c}] * pow({a}, 2)) % 101;",
            ],
            "rounding": [f"{target} = {self.pick('floor', 'ceilf', 'trunc', 'rintf')}({a} / 4.0f) + sqrtf(i % 2 * 4);"],
            "counters": [
                f"const short *{v} = in_short + i;",
                f"int {c} = {self.pick('i', '7')};",
                f"for (int k = {self.pick('inner; k > 0; k--', '2; k <= inner; k++')}) {{",
                f"    {target} = (int)({target} + *{self.pick(v + '++', '++' + v)} + in_int[{c}]) % 101;",
                f"    {self.pick('', '', f'if {test} ')}{c} += stride;",
                "}",
                f"{target} = (int)({target} + *{v} + {c}) % 101;",
            ],
            "callee": [f"{target} = (int)summed(in_float + {self.pick('i', '3 * i', '5')}, inner) % 101;"],
            "narrow": [
                f"{self.pick(*NARROW)} {v} = 7 * (int){a};",
                f"if {test} {v}{self.pick(' += 200', ' = !' + v, ' >>= 1', ' ^= 1')};",
                f"{target} = {v} % 101;",
            ],
            "clamp": [
                f"int {v} = i + inner - 20;",
                f"if ({v} < 0) {v} = -{v}; else if ({v} > 600) {v} = 600;",
                f"{target} = in_short[{v}];",
            ],
            "never": [f"if (in_int[i] > 1000) {target} = nothing[{self.pick('0', 'i')}] / zero;"],
            "steps": [f"int {v} = {a}, {c} = {v}++ < 5 && --{v} > -5;", f"{target} = ({v} + {c}) % 101;"],
            "block": [f"{target} = ({{ int {v} = {a}; {v} > 3 ? {v} - 3 : 0; }});"],
            "do": [f"int {v} = {a};", f"do {v} += 31; while ({v} < 50);", f"{target} = {v} % 101;"],
            "switch": [
                f"switch ((int){a} & 3) {{",
                f"case 0: {target} = {b}; break;",
                f"case 1: if {test} break; {target} = 7; break;",
                f"default: {target} = -{target};",
                "}",
            ],
            "row": [
                f"{self.pick('int', 'short', *REALS)} {v}[40];",
                f"for (int {c} = 0; {c} < 40; {c}++) {v}[{c}] = {c} < inner ? in_char[i + {c}] : {c};",
                f"if {test} {v}[{self.pick('inner', 'i % 40', '(in_short[i] & 31)')}] = {a};",
                f"{target} = (int)({v}[inner] + {v}[i % 37]) % 101;",
            ],
            "records": [
                f"triple {v}[2] = {{{{{a}}}, {{1, {{2, (int){b}}}}}}}, *{c} = &{v}[{self.pick('i & 1', 'inner & 1')}];",
                f"if {test} {c}->y[1] += 3;",
                f"{target} = (int)({c}->x + {v}[1].y[1] + {v}[0].y[1]) % 101;",
            ],
            "neighbours": [
                f"const {(kind := self.pick('int', 'long', *REALS))} *{v} = in_{kind} + 4 * "
                f"{self.pick('i', '(in_short[i] & 255)')};",
                f"if {test} {target} = (int)({v}[0] - {v}[1] + 2 * {v}[2] - {v}[{self.pick(3, 0)}]) % 101;",
            ],
            "complex": [
                f"{self.pick(*REALS)} _Complex {v} = (int){a} + 2.0fi, {c} = {v} * {v};",
                f"if {test} {c} -= ~{v} * 2;",
                f"{target} = (int)(__real__ {c} + __imag__ {c}) % 101;",
            ],
            "walk": [
                f"float {v} = 0;",
                f"for (int k = 0; k < 3 * inner + 2; k++) {v} += in_float[i * 30 + k] * in_char[k];",
                f"{target} = (int){v} % 101;",
            ],
            "uneven": [
                f"{self.pick('int', *REALS)} {v} = 0;",
                f"for (int {c} = {self.pick('0', 'i', '(in_short[i] & 63)')};",
                f"     {c} < {self.pick('i + ', '')}60 + in_char[i] % 9; {c}++)",
                f"    {self.pick('', f'if (in_char[{c}] > 0) ')}{v} += in_short[{c} + {self.pick('1', 'inner')}];",
                f"{target} = (int){v} % 101;",
            ],
            "least": [
                f"{self.pick('int', *REALS)} {v} = {a};",
                f"for (int {c} = 0; {c} < inner && {v} > -90; {c}++)",
                f"    if (in_int[3 * i] + in_char[{c}] < {v}) {v} = in_int[3 * i] + in_char[{c}], {target} = {c};",
            ],
            "both sides": [
                f"if {test} {target} = (int)floor({a} / 4.0) + 1;",
                f"else {target} = 3 - (int)floor({b} / 2.0);",
            ],
            "history": [
                f"unsigned {v} = i * 2654435761u;",
                f"do {v} = {v} * 1664525u + 1013904223u, {target} = (int)({target} + 1) % 101; while ({v} >> 30);",
            ],
            "panel": [
                f"int {v} = 0;",
                f"for (int {c} = 0; {c} < 3; {c}++)",
                f"    for (int k = 1; k < {self.pick('inner', '4 * inner')}; k++)",
                f"        {v} += in_int[i * 30 + k] * in_int[{c} + k] - in_short[5 * i];",
                f"{target} = {v} % 101;",
            ],
        }
        return idioms[self.pick(*idioms)]

    def declare(self, scope: Scope) -> tuple[list[str], Scope]:
        kind, name = self.pick(*INTEGERS, "int", "float", "float"), self.name("t")
        return [f"{kind} {name} = {self.element(scope)};"], scope.with_local(Value(name, ELEMENT, kind in REALS))

    def updates_in_place(self, scope: Scope) -> list[str]:
        """The iteration reads what it is updating through another name, if `alias` is `out`."""
        self.setup.append(f"int shift = opaque({self.pick(0, 20000)});")
        value = narrowed(self.leaf(scope.with_index("k"))).text
        return [
            "const __typeof__(*out) *same = out + shift;",
            *block(
                "for (int k = 0; k < inner; k++)",
                [f"out[i] = (int)(out[i] + {self.pick('same[i]', 'in_int[i]')} + {value}) % 101;"],
            ),
        ]

    def unmarked_rows(self) -> list[str]:
        """Only the outer loop has a directive, and the one inside may carry a dependence."""
        lines, scope = self.accumulation(self.scope.with_index("i"))
        before = self.pick("0", "0", "out[row * 1000 + i - 1]")
        inner = [*lines, f"out[row * 1000 + i] = (int)({self.result(scope)} + {before}) % 101;"]
        return nested(["for (int row = 0; row < 9; row++)", "for (int i = 1; i < 2 * stride + 7; i++)"], inner)

    def product(self) -> list[str]:
        """A contraction, which gets register tiles and panels."""
        kind = self.pick("int", *REALS)
        first = self.pick("row * stride + k", "k * stride + row")
        second = self.pick("k * 200 + i", "i * stride + k", "k * stride + i * (inner > 0)")
        term = f"in_{kind}[{first}] * in_{kind}[{second}]"
        term = self.pick(term, term, f"(i + k > 5 && k != row ? {term} : 1)")
        inner = [f"{kind} sum = 0;", f"for (int k = 0; k < inner; k++) sum += {term};"]
        loops = ["for (int row = 0; row < inner + 9; row++)", "for (int i = 0; i < 2 * stride + 3; i++)"]
        return nested(loops, [*inner, "out[row * 200 + i] = (int)sum % 101;"])

    def shape(self) -> tuple[str, list[str]]:
        self.setup.append("int zero = opaque(0), *nothing = (int *)(long)zero;")
        self.gathers = self.chance(0.3)
        directive = "parallel loop" if self.openacc else "target teams distribute parallel for"
        if self.chance(0.12):
            return directive, self.unmarked_rows()
        if self.chance(0.15):
            return directive + self.pick("", " collapse(2)", " collapse(2)"), self.product()
        kind = self.pick("int", "int", "int", "long", "unsigned", "size_t")
        head = f"for ({kind} index = 1; index < ({kind})stride * 20 + inner; index++)"
        scope = self.scope.with_index("i")
        if self.chance(0.12):
            return directive, block(head, ["int i = index;", *self.updates_in_place(scope)])
        body, clauses = self.body(scope, "i", ("+", "+", "max", "min", "^", "||"))
        return directive + clauses, block(head, [f"{self.pick('int', 'int', 'long')} i = index;", *body])
