"""Finds the `for` loops in a benchmark's source. It matches brackets and patterns, which is enough for plain C."""

import re
from dataclasses import dataclass

SPACE = re.compile(r"(?:\s|//.*|#.*)*")  # comments and directives count as space
HEAD = re.compile(r"(for|while|if|switch) ?\(")
ELSE = re.compile(r"else\b")
GROUP = r"[(\[{][^()\[\]{}]*[)\]}]"
DECLARATION = re.compile(r"(?:[;{}]|for \()\s*(?:(?!else\b)\w+ )+(\**\w[^;]*)(?=;)")
PLACE = r"\w+(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\.\w+|->\w+)*"
ASSIGNMENT = re.compile(rf"({PLACE})\s*(?:(?:[-+*/%^|&]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)({PLACE})")


@dataclass(frozen=True)
class Loop:
    """Offsets in the source."""

    start: int
    body: int
    end: int


def after_space(source: str, at: int) -> int:
    found = SPACE.match(source, at)
    return found.end() if found else at


def after(source: str, at: int, closer: str) -> int:
    """The offset past the first `closer` that leaves no bracket open."""
    depth = 0
    for offset in range(at, len(source)):
        depth += (source[offset] in "({") - (source[offset] in ")}")
        if depth == 0 and source[offset] == closer:
            return offset + 1
    raise ValueError(f"no {closer} ends this: {source[at : at + 40]}")


def after_statement(source: str, at: int) -> int:
    at = after_space(source, at)
    if head := HEAD.match(source, at):
        end = after_statement(source, after(source, at, ")"))
        other = head[1] == "if" and ELSE.match(source, after_space(source, end))
        return after_statement(source, other.end()) if other else end
    return after(source, at, "}" if source[at] == "{" else ";")


def nest_at(source: str, at: int) -> list[Loop]:
    """The loop that follows `at`, and then those inside it."""
    found = re.compile(r"\bfor ?\(").finditer(source, after_space(source, at), after_statement(source, at))
    return [
        Loop(each.start(), after(source, each.start(), ")"), after_statement(source, each.start())) for each in found
    ]


def declared_names(text: str) -> set[str]:
    names = set()
    for declarators in DECLARATION.findall(text):
        while re.search(GROUP, declarators):
            declarators = re.sub(GROUP, "", declarators)
        names |= set(re.findall(r"(?:^|,)[\s*]*(\w+)", declarators))
    return names


def looks_independent(text: str, reduced: set[str]) -> bool:
    """Whether a loop runs to its end, and assigns only to `reduced` and to places that its own variables select.

    This is a guess at where a programmer would try `simd`. A wrong guess gives a wrong result, and so is out.
    """
    own = declared_names(text) | reduced
    places = (left or right for left, right in ASSIGNMENT.findall(text))
    return not re.search(r"\b(break|return)\b", text) and all(own & set(re.findall(r"\w+", p)) for p in places)
