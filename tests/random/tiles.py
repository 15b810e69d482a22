"""Random nests for the forms that only a GPU gives a kernel: tiles, strips, lanes, wide loads and struct members.

Values are small integers, which every type computes exactly, except where a sum must keep its order.
Each array has just the size that the nest needs, so a stray load past an edge faults.
"""

import random
import re

HEADER = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define NEW(type, name, count, seed) \\
    type *name = malloc((count) * sizeof(type)); \\
    for (long at = 0; at < (count); at++) \\
        name[at] = (at * 7 + at / 13 * (seed) + at / 101) % 5
#define SHOW(name, count) \\
    for (long at = 0; at < (count); at++) \\
        sum = sum * 31 + (unsigned long)(long)name[at]; \\
    free(name)
static int hide(int value) { volatile int hidden = value; return hidden; }
"""
ALWAYS = '    setenv("FERRY_SPECIALISE", "always", 1);\n'
TYPES = ["float", "float", "double", "int", "long", "short"]


class Nest:
    """One function with one region. Its sizes are variables, or members of a struct."""

    def __init__(self, rng: random.Random, is_acc: bool) -> None:
        self.rng, self.is_acc = rng, is_acc
        self.type = rng.choice(TYPES)
        self.holder = rng.choice(["", "", "", "size."])
        self.extents: dict[str, int] = {}
        self.firsts: dict[str, int] = {}
        self.arrays: dict[str, tuple[str, int]] = {}
        self.overlap = ""  # a statement that makes one array part of another
        self.clause = ""
        self.reduces = rng.random() < 0.25

    def dimension(self, index: str, *extents: int) -> None:
        self.firsts[index] = self.rng.choice([0, 0, 1, 3])
        self.extents[index] = self.rng.choice(extents) + self.firsts[index]

    def array(self, name: str, indices: str, *, halo: int = 0, kind: str = "") -> str:
        """Declares an array over these indices, and returns the subscript of the current element."""
        subscript, count = indices[0], self.extents[indices[0]]
        for index in indices[1:]:
            subscript, count = f"({subscript}) * {self.holder}n{index} + {index}", count * self.extents[index]
        self.arrays[name] = kind or self.type, count + 2 * halo
        return f"{subscript} + {halo}" if halo else subscript

    def element(self, name: str, indices: str) -> str:
        order = "".join(self.rng.sample(indices, len(indices)))
        return f"{name}[{self.array(name, order, kind=self.rng.choice(['', '', '', 'char']))}]"

    def loop(self, index: str) -> str:
        kind = self.rng.choice(["int", "int", "long", "unsigned", "size_t"])
        bound = f"{self.holder}n{index}"
        test = (
            self.rng.choice([f"< {bound}", f"< {bound}", f"<= {bound} - 1"])
            if kind in ("int", "long")
            else f"< {bound}"
        )
        return f"for ({kind} {index} = {self.firsts[index]}; {index} {test}; {index}++)"

    def tally(self, value: str) -> str:
        return f"total += (long)({value});" if self.reduces else ""

    def function(self, name: str, parallel: str, body: str) -> str:
        sizes = [f"n{index} = hide({extent})" for index, extent in self.extents.items()]
        lines = [f"static void {name}(void)", "{", "unsigned long sum = 0;", "long total = 0;"]
        if self.holder:
            members = ", ".join(f"n{index}" for index in self.extents)
            lines.append(f"struct {{ int {members}; }} size = {{.{', .'.join(sizes)}}};")
        else:
            lines.append(f"int {', '.join(sizes)};")
        for seed, (array, (kind, count)) in enumerate(self.arrays.items(), 1):
            lines.append(f"NEW({kind}, {array}, {count}, {seed});")
        sections = ", ".join(f"{array}[0:{count}]" for array, (_, count) in self.arrays.items())
        lines.append(self.overlap)
        if not self.overlap and not self.clause and "#pragma" not in body and self.rng.random() < 0.3:
            members = " ".join(f"{kind} *{array};" for array, (kind, _) in self.arrays.items())
            lines.append(f"struct {{ {members} }} held = {{{', '.join(self.arrays)}}}, *p = &held;")
            sections, body = (re.sub(r"\b([v-z])\[", r"p->\1[", text) for text in (sections, body))
            sections = f"p[0:1], {sections}"
        start = f"acc parallel loop copy({sections})"
        if not self.is_acc:
            start = f"omp target teams distribute parallel for map({sections})"
        marked = len(parallel) if self.rng.random() < 0.6 else self.rng.randint(1, len(parallel))
        lines.append(f"#pragma {start} collapse({marked}){' reduction(+ : total)' * self.reduces}{self.clause}")
        lines += [*map(self.loop, parallel), f"{{ {body} }}"]
        lines += [f"SHOW({array}, {count});" for array, (_, count) in self.arrays.items()]
        return "\n".join([*lines, f'printf("{name} %lu %ld\\n", sum, total);', "}\n"])


def contraction(nest: Nest) -> tuple[str, str]:
    rng = nest.rng
    batch = rng.choice(["", "", "b"])
    nest.dimension("b", 2, 3)
    nest.dimension("i", 32, 64, 61, 125, 128, 250)
    nest.dimension("j", 64, 59, 128, 120)
    nest.dimension("k", 8, 9, 16, 21)
    left, right = nest.element("x", rng.choice(["", batch]) + "ik"), nest.element("y", batch + "kj")
    term = rng.choice([f"{left} * {right}", f"{left} * {right} + {nest.element('w', 'k')}", f"{left} - {right} * k"])
    if rng.random() < 0.3:
        term += " + " + nest.element("v", rng.choice("ij"))
    out, inner = f"z[{nest.array('z', batch + 'ij')}]", nest.loop("k")
    body = rng.choice(
        [
            f"{nest.type} t = 0; {inner} t += {term}; {out} = 2 * t + {out}; {nest.tally('t')}",
            f"{out} *= 2; {inner} {out} += {term}; {nest.tally(out)}",
            f"{inner} {{ {out} += {term}; {nest.tally(left)} }}",
            f"int best = 99, at = -1; {inner} {{ int t = {term}; if (t < best) best = t, at = k; }} {out} = best + at;",
            f"{nest.type} t = j % 3; {inner} {{ if (k == i) continue; t += {term}; }} if (t > 9) {out} = t;",
        ]
    )
    return "".join(rng.sample(batch + "ij", len(batch) + 2)), body


def all_pairs(nest: Nest) -> tuple[str, str]:
    rng = nest.rng
    nest.dimension("i", 512, 700, 1024, 1500)
    nest.dimension("k", 40, 256, 300)
    own, other, weight = (nest.element(name, index) for name, index in ("xi", "yk", "wk"))
    if rng.random() < 0.3:
        weight = f"w[(int){other}]"
    turn = f"long d = {own} - {other}; near += d * {weight}; far += d > 1; {nest.tally('d')}"
    turn = rng.choice([turn, f"if (i != k) {{ {turn} }}", f"if ({other} > 3) continue; {turn}"])
    return "i", f"long near = i, far = 0; {nest.loop('k')} {{ {turn} }} z[{nest.array('z', 'i')}] = (near + far) % 999;"


def transposition(nest: Nest) -> tuple[str, str]:
    rng = nest.rng
    batch = rng.choice(["", "b"])
    nest.dimension("b", 2, 3)
    nest.dimension("i", 32, 64, 60, 95)
    nest.dimension("j", 64, 63, 90)
    columns = [f"{name}[{nest.array(name, rng.choice([batch + 'ji', 'j' + batch + 'i']))}]" for name in "xyw"]
    value = " + 2 * ".join([*columns[: rng.randint(1, 3)], rng.choice(["i", nest.element("v", "ij")])])
    skip = rng.choice(["", "", "if (t == 4) continue;"])
    body = f"{nest.type} t = {value}; {skip} z[{nest.array('z', batch + 'ij')}] {rng.choice(['=', '+='])} t; "
    return "".join(rng.sample(batch + "ij", len(batch) + 2)), body + nest.tally("t")


def stencil(nest: Nest) -> tuple[str, str]:
    rng = nest.rng
    indices = rng.choice(["i", "ij", "ij", "bij"])
    sizes = {"i": [(8300, 9000, 9216)], "ij": [(64, 67, 130), (131, 160)], "bij": [(4, 7), (30, 33), (75, 96)]}
    for index, extents in zip(indices, sizes[indices], strict=True):
        nest.dimension(index, *extents)
    steps = ["1", f"{nest.holder}nj", f"{nest.holder}ni * {nest.holder}nj"][: len(indices)]
    halo = 1
    for index in indices[1:]:
        halo *= nest.extents[index]
    centre = nest.array("x", indices, halo=halo)
    loads = [f"x[{centre} {sign} {step}]" for step in steps for sign in "+-" if rng.random() < 0.8]
    skip = rng.choice(["", "", "if (t == 9) continue;"])
    if indices == "ij" and rng.random() < 0.4:
        nest.clause = f" reduction(+ : v[0:{nest.extents['j']}])"
        return indices, f"v[{nest.array('v', 'j')}] = v[j] + x[{centre}];"
    value = " + ".join([f"3 * x[{centre}]", *loads])
    return indices, f"{nest.type} t = {value}; {skip} z[{nest.array('z', indices)}] += t; {nest.tally('t')}"


def rows(nest: Nest) -> tuple[str, str]:
    """Each iteration walks its own row several times. With no directive, a sum of fractions must keep its order."""
    rng = nest.rng
    nest.type = rng.choice(["float", "double"])
    nest.dimension("i", 3, 20, 45)
    nest.dimension("k", 5, 30, 64, 200, 1100)
    at, is_marked = nest.array("x", "ik"), rng.random() < 0.4
    nest.array("z", "ik")

    def loop(reduction: str = "") -> str:
        words = "acc loop vector" if nest.is_acc else "omp simd"
        return f"\n#pragma {words} {reduction and f'reduction({reduction})'}\n" * is_marked + nest.loop("k")

    term = f"x[{at}] * most" if is_marked else f"(x[{at}] - most) / 7"
    steps = [f"s += {term};", f"s = {term} + s;", f"if (k % 3) s -= {term};", f"if (k == 9) continue; s += {term};"]
    most = rng.choice([f"if (x[{at}] > most) most = x[{at}];", f"most = most < x[{at}] ? x[{at}] : most;"])
    most = rng.choice([most, most, f"most = fmax{'f' * (nest.type == 'float')}(most, x[{at}]);"])
    value = f"(long)(s * {1 if is_marked else 0x100000}) % 1000 + odd + x[{at}]"
    if not is_marked and rng.random() < 0.4:
        nest.arrays["x"] = nest.type, nest.arrays["x"][1] + 1
        nest.overlap, at_out = f"{nest.type} *moved = x + (hide(0) ? 0 : {rng.choice([0, 1])});", "moved"
        store = f"if (k + 1 < {nest.holder}nk) {at_out}[{at}] = (long)({value}) % 5;"
    else:
        store = f"z[{at}] = {value};"
    return "i", (
        f"{nest.type} most = -1, s = i; int odd = 0; {loop('max : most')} {most} "
        f"{loop('+ : s, odd')} {{ odd += x[{at}] == 1; {rng.choice(steps)} }} "
        f"{loop()} {{ {store} }} {nest.tally('odd')}"
    )


def histogram(nest: Nest) -> tuple[str, str]:
    nest.dimension("i", 4096, 4099, 9008)
    key = f"x[{nest.array('x', 'i', kind=nest.rng.choice(['unsigned char', 'signed char', 'short', 'int', 'double']))}]"
    if nest.rng.random() < 0.3:
        return "i", f"z[{nest.array('z', 'i', kind=nest.arrays['x'][0])}] = {key} * 3 - i % 4; {nest.tally(key)}"
    nest.arrays["z"] = "int", 7
    return (
        "i",
        f"int bin = {key} + i % 3;\n#pragma {'acc' if nest.is_acc else 'omp'} atomic\nz[bin]++; {nest.tally(key)}",
    )


def shifted_rows(nest: Nest) -> tuple[str, str]:
    """Only the outer loop is parallel, if the two pointers overlap."""
    nest.dimension("i", 9, 70)
    nest.dimension("j", 40, 140)
    at, shift = nest.array("x", "ij"), nest.rng.choice(["x - 1", "x + 1", "x", "z"])
    nest.array("z", "ij")
    nest.overlap = f"{nest.type} *moved = hide(1) ? {shift} : z;"
    inner = f"for (int j = 1; j < {nest.holder}nj - 1; j++)"
    return "i", f"int base = i * 3, t; {inner} {{ t = x[{at}] + base; moved[{at}] = t % 7; {nest.tally('t')} }}"


def generate_tiles(seed: int) -> str:
    rng = random.Random(seed)
    functions = {}
    for number, kind in enumerate(
        [contraction, contraction, all_pairs, transposition, stencil, rows, rows, shifted_rows, histogram]
    ):
        nest, name = Nest(rng, is_acc=seed % 2 == 1), f"{kind.__name__}{number}"
        functions[name] = nest.function(name, *kind(nest))
    calls = "".join(f"    {name}();\n" for name in functions)
    return "\n".join([HEADER, *functions.values(), f"int main(void)\n{{\n{ALWAYS}{calls}}}\n"])
