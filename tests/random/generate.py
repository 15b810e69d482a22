"""Writes a random program of many regions, each of which prints a digest of its results. Usage: generate.py SEED

Odd seeds give OpenACC and even ones OpenMP. The programs have no races, so a sequential build prints the same.
"""

import sys
from random import Random

from expressions import ELEMENT, INTEGERS, LENGTH, REALS, STRIDE, Scope, Value, Writer, block

INPUTS = {f"in_{kind.split()[-1]}": kind for kind in (*INTEGERS, *REALS)}
# The greatest trip counts in a nest of each depth. They straddle vector widths and the cut-off for threads.
SHAPES = {1: [(1150,), (1150,), (70,)], 2: [(37, 39), (300, 5), (3, 40), (300, 4)], 3: [(7, 9, 35)]}
PRELUDE = f"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {{ LENGTH = {LENGTH} }};

/* Hides a value from the compiler. */
static int opaque(int value)
{{
    volatile int copy = value;
    return copy;
}}

static int noise(void)
{{
    static unsigned state = 1;
    state = state * 1664525u + 1013904223u;
    return (int)((state >> 16) % {2 * ELEMENT + 1}) - {ELEMENT};
}}

#define FILLED(type) ({{ \\
    type *values = malloc(LENGTH * sizeof(type)); \\
    for (int at = 0; at < LENGTH; at++) values[at] = noise(); \\
    values; }})

#define DIGEST(values, length) ({{ \\
    unsigned long digest = 0; \\
    for (int at = 0; at < length; at++) digest = digest * 1000003 + (long)values[at]; \\
    digest; }})
"""


class Region(Writer):
    """One function that holds one region."""

    prelude = ""

    def __init__(self, random: Random, openacc: bool):
        super().__init__(random)
        self.openacc = openacc
        self.setup = [f"int stride = opaque({STRIDE}), inner = opaque({self.pick(0, 1, 5, 16, 23, 33)});"]
        self.results: list[str] = []  # scalars to print
        self.cleanup = ["free(out);"]
        self.kind = self.pick(*INTEGERS, *REALS, *REALS)
        self.scope = Scope((), (self.scalar("int"), self.scalar(self.pick(*REALS))), arrays=INPUTS)

    def scalar(self, kind: str) -> Value:
        name = self.name("s")
        self.setup.append(f"{kind} {name} = opaque({self.random.randint(-9, 9)});")
        return Value(name, 9, kind in REALS)

    def loop_head(self, index: str, most: int) -> str:
        """Iterates over some of 1 to most - 1, so that neighbours are in range too."""
        end = str(most if self.chance(0.5) else self.random.randint(2, most))
        if self.chance(0.8):
            variable = self.name("end")
            self.setup.append(f"int {variable} = opaque({0 if self.chance(0.03) else end});")
            end = variable
        start = f"for ({self.pick('int', 'int', 'int', 'long')} {index} ="
        upward = f"{start} 1; {index} < {end}; {index}++)"
        return self.pick(
            *[upward] * 5,
            f"{start} 1; {index} <= {end} - 1; {index} += {self.pick(2, 3)})",
            f"{start} {end} - 1; {index} > 0; {index}--)",
        )

    def nest(self, depth: int) -> tuple[list[str], Scope, str]:
        """The loop heads, the scope inside them, and a subscript that no two iterations share."""
        scope, heads = self.scope, []
        indices = "ijl"[:depth]
        for index, most in zip(indices, self.pick(*SHAPES[depth]), strict=True):
            heads.append(self.loop_head(index, most))
            scope = scope.with_index(index)
        subscripts = {
            1: ("i", "i", "i + 3", "2 * i"),
            2: ("i * stride + j", "i * stride + j", "j * 300 + i"),
            3: ("(i * 9 + j) * stride + l",),
        }
        return heads, scope, self.pick(*subscripts[depth])

    def reduction(self, scope: Scope, operators: tuple[str, ...]) -> tuple[str, str]:
        """A clause, and the statement that goes with it."""
        operator, name, value = self.pick(*operators), self.name("r"), self.result(scope)
        kind = self.pick("int", "long", *(() if operator in "&|^" else REALS))
        start = {"&": -1, "&&": 1, "||": 0}.get(operator, self.random.randint(0, 5))
        self.setup.append(f"{kind} {name} = {start};")
        self.results.append(name)
        if operator in ("max", "min"):
            test = f"{value} {'>' if operator == 'max' else '<'} {name}"
            forms = [f"if ({test}) {name} = {value};", f"{name} = {test} ? {value} : {name};"]
            forms += [f"{name} = f{operator}{'f' * (kind == 'float')}({name}, {value});"] * 3 * (kind in REALS)
            statement = self.pick(*forms)
        elif operator in ("&&", "||"):
            statement = f"{name} = {name} {operator} {value} {'!=' if operator == '&&' else '=='} 17;"
        else:
            statement = f"{name} {operator}= {'' if operator == '+' else '(int)'}{value};"
        return f" reduction({operator}:{name})", statement

    def body(
        self, scope: Scope, subscript: str, operators: tuple[str, ...], keeps_old: bool = False
    ) -> tuple[list[str], str]:
        """A loop body with independent iterations, and its reduction clauses."""
        lines, scope = self.computation(scope)
        if self.chance(0.1):
            lines.append(f"if {self.condition(scope)} continue;")
        guard = f"if {self.condition(scope)} " if self.chance(0.25) else ""
        value = self.result(scope)
        if keeps_old or self.chance(0.3):
            value = f"(int)(out[{subscript}] + {value}) / 2"
        lines.append(f"{guard}out[{subscript}] = {value};")
        reductions = [self.reduction(scope, operators) for _ in range(self.pick(0, 0, 1, 2))]
        return lines + [statement for _, statement in reductions], "".join(clause for clause, _ in reductions)

    def flat(self) -> tuple[str, list[str]]:
        """A perfect nest under one combined directive."""
        heads, scope, subscript = self.nest(self.pick(1, 1, 2, 2, 3))
        body, clauses = self.body(scope, subscript, ("+", "+", "max", "min", "max", "&", "|", "^", "&&", "||"))
        if (collapsed := self.pick(len(heads), len(heads), 1)) > 1:
            clauses += f" collapse({collapsed})"
        if self.openacc:
            directive = "parallel loop" + self.pick("", "", " gang vector", " vector_length(64)", " num_gangs(3)")
        else:
            combined = "teams distribute parallel for"
            directive = "target " + self.pick(
                combined, combined, f"{combined} num_teams(3)", "teams loop", "parallel for", "teams distribute"
            )
        return directive + clauses, nested(heads, body)

    def two_levels(self) -> tuple[str, list[str]]:
        """Sequential code around an inner parallel loop that reduces into it."""
        (outer_head, inner_head), _, _ = self.nest(2)
        before, scope = self.computation(self.scope.with_index("i"))
        inner_scope = Scope(("i", "j"), scope.values + scope.locals, arrays=INPUTS)
        lines, inner_scope = self.computation(inner_scope)
        lines += [f"out[i * stride + j] = {self.result(inner_scope)};", f"row += {self.element(inner_scope)};"]
        directive = "acc loop " + self.pick("vector", "worker") if self.openacc else "omp parallel for"
        inner = [f"#pragma {directive} reduction(+:row)", *block(inner_head, lines)]
        if self.chance(0.3):
            inner = block(f"if {self.condition(scope)}", inner)
        body = [*before, f"{self.pick('int', *REALS)} row = 1;", *inner, "out[i * stride] = (int)row % 101;"]
        return "parallel loop gang" if self.openacc else "target teams distribute", block(outer_head, body)

    def special(self) -> tuple[str, list[str]]:
        """The shapes that one pass each looks for: a tally, and a window that is tested or cached."""
        heads, _, _ = self.nest(1)
        if self.chance(0.5):
            self.kind = self.pick("int", "long")
            atomic = f"#pragma {'acc' if self.openacc else 'omp'} atomic"
            body = [
                atomic,
                f"out[(in_int[i] + {ELEMENT}) * {self.pick(1, 200)}] {self.pick('+=', '-=')} in_int[i + 1];",
            ]
        else:
            test = self.pick("i + d >= 3 && i + d < 900", "i - d > 40", "d != 1 && 700 >= i + d", "inner")
            body = [
                *["#pragma acc cache(in_int[i - 1:4])"] * self.openacc,
                "int sum = 0;",
                *block("for (int d = -1; d < inner % 4; d++)", [f"if ({test}) sum += in_int[i + d];"]),
                "out[i] = sum;",
            ]
        return self.combined(1), nested(heads, body)

    def combined(self, depth: int) -> str:
        return f"{'parallel loop' if self.openacc else 'target teams distribute parallel for'} collapse({depth})"

    def transposition(self) -> tuple[str, list[str]]:
        """Arrays that are walked in both directions, over several tiles and parts of tiles."""
        self.setup.append(f"{self.pick('int', 'int', 'unsigned', 'long')} side = opaque(140);")
        heads = [
            f"for ({self.pick('int', 'long', 'size_t')} {index} = {self.pick(0, 1, 5)}; "
            f"{index} < {self.pick('side', 'side - 11', 'inner + 6', '66')}; {index}++)"
            for index in "ij"
        ]
        along, across = self.pick(("i * side + j", "j * side + i"), ("j * side + i", "i * side + j"))
        reads = [f"{self.pick(*INPUTS)}[{across} + {self.pick(0, 0, 3)}]" for _ in range(self.pick(1, 1, 2, 4))]
        reads.append(self.pick("0", f"in_int[{along}]", "in_int[j]", "in_int[(139 - j) * side + i]", "in_int[at]"))
        value = f"(int)({' + '.join(reads)}) % 101"
        body = self.pick(
            [f"out[{along}] = {value};"],
            [f"out[{along}] = (int)(out[{along}] + {value}) / 2;"],
            [f"if (i > j) out[{along}] = {value};"],
            ["if (i % 3 == 0) continue;", f"out[{along}] = {value};"],
            [f"out[{along}] = {value};", f"out[{along}] = (int)(out[{along}] + in_int[{across}]) / 2;"],
        )
        return self.combined(2), nested(heads, [f"long at = {across};", *body])

    def many_arrays(self) -> tuple[str, list[str]]:
        """So many iterations that their arrays would not fit the caches, if each row had its own."""
        self.setup += ["long total = 0;", f"int length = opaque({self.random.randint(990, 1010)});"]
        self.results.append("total")
        reads = [f"{self.pick(*INPUTS)}[{2000 * row} + i + j{self.pick('', ' + 1')}]" for row in range(9)]
        heads = ["for (int i = 0; i < 1800; i++)", "for (int j = 1; j < length; j++)"]
        return f"{self.combined(2)} reduction(+:total)", nested(heads, [f"total += (int)({' + '.join(reads)}) ^ j;"])

    def long_outputs(self) -> tuple[str, list[str]]:
        """Rows that overwrite several arrays, which together just outgrow the caches."""
        kind, size, count = self.pick(("double", 8, 3), ("long", 8, 4), ("float", 4, 4))
        rows = (33 << 20) // (size * count * 4000) // 16 * 16 + 16
        self.setup += [f"int length = opaque(4001), span = {rows} * length;"]
        self.setup += [f"{kind} *wide = calloc({count} * span, sizeof *wide);"]
        self.results.append(f"DIGEST(wide, {count} * span)")
        self.cleanup.append("free(wide);")
        places = [f"wide[{number} * span + i * length + j]" for number in range(count)]
        values = [f"(int){self.pick(*INPUTS)}[i + j] + j", *(f"{place} + i % 5" for place in places)]
        heads = [f"for (int i = 0; i < {rows}; i++)", "for (int j = 1; j < length; j++)"]
        clause = f"copy(wide[0:{count} * span])" if self.openacc else f"map(wide[0:{count} * span])"
        body = [f"{place} = {value};" for place, value in zip(places, values, strict=False)]
        return f"{self.combined(2)} {clause}", nested(heads, body)

    def short_rows(self) -> tuple[str, list[str]]:
        """A nest whose inner dimension has only a few iterations."""
        count, scope = self.random.randint(2, 4), self.scope.with_index("i").with_index("j")
        short = self.pick(
            f"for ({self.pick('int', 'unsigned char', 'long')} j = 0; j < {count}; j++)",
            f"for (int j = {count - 1}; j >= 0; j--)",
        )
        heads = [self.loop_head("i", 300), short]
        clause, statement = self.reduction(self.scope.with_index("i"), ("+", "max", "^"))
        body = [f"out[i * {count} + j] = (int)(in_int[i * {count} + j] * j + {self.element(scope)}) % 101;", statement]
        return self.combined(2) + clause, nested(heads, body)

    def automatic(self) -> tuple[str, list[str]]:
        """Loops that the compiler must analyse: some are independent, and some only look it."""
        lines = []
        for _ in range(self.pick(1, 1, 2)):
            heads, scope, subscript = self.nest(self.pick(1, 1, 2))
            body, _ = self.body(scope, subscript, ("+", "max", "min"), keeps_old=True)
            lines += nested(heads, [*self.hazard(scope, subscript), *body])
        return "kernels", lines

    def neighbours(self) -> tuple[str, list[str]]:
        """Two loops over one range and one local array. They fuse only if the second keeps to its own element."""
        self.setup.append("static int between[1300];")
        head, scope = self.loop_head("i", 1150), self.scope.with_index("i")
        value = f"out[i] = between[{self.pick('i', 'i', 'i + 1', 'i - 1')}] + {self.pick('1', 'between[i]')};"
        if self.chance(0.6):
            self.setup.append("int total = 0;")
            self.results.append("total")
            value = value.replace("out[i] =", "total +=")
        first = [
            f"between[i] = {self.pick('i % 9', '3 - i')};"
            if "total" in value
            else f"between[i] = {self.element(scope)};"
        ]
        return "kernels", [*block(head, first), *block(head, [value])]

    def hazard(self, scope: Scope, subscript: str) -> list[str]:
        """A statement that may tie iterations together."""
        value = self.element(scope)
        match self.pick("none", "distance", "distance", "overlap", "overlap", "scatter", "carried", "last"):
            case "distance":
                other = self.pick("- 1", "+ 1", "+ 8", "+ stride", "+ stride - 1", "+ 20000")
                return [f"out[{subscript} + {self.pick(0, 1)}] = (int)(out[{subscript} {other}] + {value}) % 101;"]
            case "overlap":
                return [f"alias[{subscript}] = (int)(out[{subscript}] + {value}) % 101;"]
            case "scatter":
                return [f"out[in_int[i] + {ELEMENT}] = {value};"]
            case "carried" | "last" as kind:
                name = self.scalar("int").text
                self.results.append(name)
                return [f"{name} = ((int){value} + 3 * {name}) % 101;" if kind == "carried" else f"{name} = {value};"]
        return []

    def shape(self) -> tuple[str, list[str]]:
        shapes = [self.flat] * 5 + [self.two_levels] + [self.special, self.transposition] * 2 + [self.many_arrays]
        shapes += ([self.automatic] * 3 + [self.neighbours]) * self.openacc
        return self.pick(*shapes)()

    def function(self, name: str, directive: str, loops: list[str]) -> list[str]:
        text = "\n".join(loops)
        inputs = ", ".join(f"{array}[0:LENGTH]" for array in INPUTS if array in text)
        if self.openacc:
            pragma = f"#pragma acc {directive} copy(out[0:LENGTH])" + f" copyin({inputs})" * bool(inputs)
        else:
            pragma = f"#pragma omp {directive} map(tofrom: out[0:LENGTH])" + f" map(to: {inputs})" * bool(inputs)
        if directive == "kernels":
            loops = block("", loops)
        body = [
            *self.setup,
            f"{self.kind} *out = FILLED({self.kind}), *alias = out + opaque({self.pick(0, 1, 7, 20000)});",
            pragma,
            *loops,
            f'printf("{name} %lx{" %ld" * len(self.results)}\\n", DIGEST(out, LENGTH)'
            + "".join(f", (long){result}" for result in self.results)
            + ");",
            *self.cleanup,
        ]
        parameters = ", ".join(f"const {kind} *{array}" for array, kind in INPUTS.items())
        return [f"void {name}({parameters})", *block("", body), ""]


def nested(heads: list[str], body: list[str]) -> list[str]:
    for head in reversed(heads):
        body = block(head, body)
    return body


def generate(seed: int, kind: type[Region] = Region, regions: int = 20) -> str:
    random = Random(seed)
    shapes = [kind.shape] * regions + [Region.long_outputs, Region.short_rows] * (kind is Region)
    names = [f"region{number}" for number in range(len(shapes))]
    lines = [PRELUDE + kind.prelude]
    for name, shape in zip(names, shapes, strict=True):
        region = kind(random, openacc=seed % 2 == 1)
        lines += region.function(name, *shape(region))
    main = [f"{kind} *{array} = FILLED({kind});" for array, kind in INPUTS.items()]
    main += [f"{name}({', '.join(INPUTS)});" for name in names]
    main += [f"free({array});" for array in INPUTS]
    return "\n".join([*lines, "int main(void)", *block("", main), ""])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    print(generate(int(sys.argv[1])), end="")
