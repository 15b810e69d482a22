"""Random C expressions and sequential statements whose results are exact.

Every value is an integer of known greatest magnitude, small enough for a float to hold. So rounding, fused
multiply-adds and the order of a reduction cannot change a result, and any difference is a fault.
"""

from dataclasses import dataclass, field, replace
from random import Random

ELEMENT = 100  # the greatest magnitude in an array, and in a local between statements
LIMIT = 20_000  # the greatest magnitude of an expression
INTEGERS = ("signed char", "short", "int", "long")
REALS = ("float", "double")


@dataclass(frozen=True)
class Value:
    text: str
    bound: int
    real: bool = False


@dataclass(frozen=True)
class Scope:
    """What code at one point may read and assign."""

    indices: tuple[str, ...]  # loop variables, from 0 to below EXTENT
    values: tuple[Value, ...]
    locals: tuple[Value, ...] = ()
    arrays: dict[str, str] = field(default_factory=dict)  # readable arrays, and their element types

    def with_index(self, name: str) -> "Scope":
        return replace(self, indices=(*self.indices, name))

    def with_local(self, local: Value) -> "Scope":
        return replace(self, locals=(*self.locals, local))


EXTENT = 1200  # no loop variable reaches this
STRIDE = 40  # the run-time variable `stride`
LENGTH = EXTENT * (STRIDE + 2)  # of every array, so that any subscript made here is in range


def narrowed(value: Value, bound: int = ELEMENT) -> Value:
    return value if value.bound <= bound else Value(f"((int){value.text} % {bound + 1})", bound)


def indented(lines: list[str]) -> list[str]:
    return [line if line.startswith("#") else "    " + line for line in lines]


def block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *indented(body), "}"]


class Writer:
    def __init__(self, random: Random):
        self.random = random
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def subscript(self, scope: Scope) -> str:
        i, j = self.pick(*scope.indices), self.pick(*scope.indices)
        affine = (i, i, f"{i} + {self.random.randint(1, 9)}", f"{i} * stride + {j}", f"{i} + {j}", f"3 * {i}")
        return self.pick(*affine, f"{EXTENT} - {i}", f"in_short[{i}] + {ELEMENT}")

    def leaf(self, scope: Scope) -> Value:
        if self.chance(0.5):
            array = self.pick(*scope.arrays)
            return Value(f"{array}[{self.subscript(scope)}]", ELEMENT, scope.arrays[array] in REALS)
        constant = Value(f"({self.random.randint(-9, 9)})", 9)
        return self.pick(constant, Value(self.pick(*scope.indices), EXTENT), *scope.values, *scope.locals * 2)

    def condition(self, scope: Scope, depth: int = 1) -> str:
        if depth and self.chance(0.25):
            return f"({self.condition(scope, 0)} {self.pick('&&', '||')} {self.condition(scope, 0)})"
        if self.chance(0.2):
            return f"({self.pick(*scope.indices)} % {self.random.randint(2, 5)} == 0)"
        left, right = self.expression(scope, depth), self.leaf(scope)
        return f"({left.text} {self.pick('<', '>', '<=', '>=', '!=')} {right.text})"

    def expression(self, scope: Scope, depth: int = 2) -> Value:
        if not depth or self.chance(0.15):
            return self.leaf(scope)
        a, b = self.expression(scope, depth - 1), self.expression(scope, depth - 1)
        real, wider = a.real or b.real, max(a.bound, b.bound)
        match self.pick("+", "+", "-", "*", "*", "select", "extreme", "abs", "divide", "bits"):
            case "+" | "-" as operator:
                return narrowed(Value(f"({a.text} {operator} {b.text})", a.bound + b.bound, real), LIMIT)
            case "*":
                a, b = narrowed(a), narrowed(b)
                return Value(f"({a.text} * {b.text})", a.bound * b.bound, a.real or b.real)
            case "select":
                return Value(f"({self.condition(scope, 0)} ? {a.text} : {b.text})", wider, real)
            case "extreme":
                return Value(f"{self.pick('fmax', 'fmin', 'fmaxf', 'fminf')}({a.text}, {b.text})", wider, True)
            case "abs":
                return Value(f"fabs({a.text})" if a.real else f"labs({a.text})", a.bound, a.real)
            case "divide":  # traps if it is hoisted out of its guard
                return Value(f"((int){b.text} ? (int){a.text} / (int){b.text} : 1)", max(a.bound, 1))
            case _:
                return Value(f"(((int){a.text} {self.pick('&', '|', '^')} (int){b.text}) & 63)", 63)

    def element(self, scope: Scope) -> str:
        return narrowed(self.expression(scope)).text

    def declare(self, scope: Scope) -> tuple[list[str], Scope]:
        kind, name = self.pick(*INTEGERS, *REALS), self.name("t")
        return [f"{kind} {name} = {self.element(scope)};"], scope.with_local(Value(name, ELEMENT, kind in REALS))

    def inner_loop(self, scope: Scope, body) -> list[str]:
        """A loop of at most 40 iterations, whose bounds are uniform or differ between iterations."""
        k, outer = self.name("k"), self.pick(*scope.indices)
        end = self.pick("inner", "inner", "inner", self.random.randint(1, 9), f"{outer} % 7", f"in_int[{outer}] % 9")
        step = self.pick(f"{k}++", f"{k}++", f"{k} += 2")
        return block(f"for (int {k} = {self.pick(0, 0, 1)}; {k} < {end}; {step})", body(scope.with_index(k)))

    def accumulation(self, scope: Scope) -> tuple[list[str], Scope]:
        """A dot product's shape: a local summed over an inner loop."""
        kind, name = self.pick("int", "long", *REALS), self.name("sum")

        def body(inner: Scope) -> list[str]:
            guard = f"if {self.condition(inner)} " if self.chance(0.3) else ""
            return [f"{guard}{name} += {self.expression(inner).text};"]

        lines = [f"{kind} {name} = 0;", *self.inner_loop(scope, body), f"{name} = (int){name} % {ELEMENT + 1};"]
        return lines, scope.with_local(Value(name, ELEMENT, kind in REALS))

    def statement(self, scope: Scope, depth: int) -> list[str]:
        """Changes the locals and nothing else."""
        match self.pick("assign", "if", "for", "exit", "while") if depth else "assign":
            case "assign":
                return [f"{self.pick(*scope.locals).text} = {self.element(scope)};"]
            case "if":
                otherwise = block("else", self.statement(scope, depth - 1)) if self.chance(0.5) else []
                return block(f"if {self.condition(scope)}", self.statement(scope, depth - 1)) + otherwise
            case "for":
                return self.inner_loop(scope, lambda inner: self.statement(inner, depth - 1))
            case "exit":
                jump = self.pick("break", "break", "continue")
                return self.inner_loop(
                    scope, lambda inner: [f"if {self.condition(inner)} {jump};", *self.statement(inner, depth - 1)]
                )
            case _:
                k, local = self.name("k"), self.pick(*scope.locals).text
                body = [*self.statement(scope.with_index(k), depth - 1), f"{k}++;"]
                loop = block(f"while ({k} < inner && {self.condition(scope)})", body)
                return [f"int {k} = 0;", *loop, f"{local} = ((int){local} + {k}) % {ELEMENT + 1};"]

    def computation(self, scope: Scope) -> tuple[list[str], Scope]:
        """A few statements, and the scope with their locals."""
        lines, scope = self.accumulation(scope) if self.chance(0.5) else self.declare(scope)
        for _ in range(self.pick(0, 0, 1, 1, 2)):
            more, scope = self.declare(scope) if self.chance(0.3) else (self.statement(scope, 2), scope)
            lines += more
        return lines, scope

    def result(self, scope: Scope) -> str:
        """An element that depends on every local."""
        terms = [self.expression(scope, 1), *scope.locals]
        return narrowed(Value(f"({' + '.join(t.text for t in terms)})", sum(t.bound for t in terms))).text
