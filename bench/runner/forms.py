"""Rewrites a program's OpenACC or OpenMP target directives into each host OpenMP form that a programmer might try."""

import re
from dataclasses import dataclass

from loops import Loop, looks_independent, nest_at

REGION = re.compile(r"^#pragma (?:acc parallel loop|omp target teams distribute parallel for)\b(.*)", re.MULTILINE)
NEEDLESS = re.compile(r"^#pragma (?:acc data|omp target (?:\w+ )?data|omp (?:end )?declare target)\b.*", re.MULTILINE)


@dataclass(frozen=True)
class Form:
    collapse: bool = False
    # "outer" joins the `parallel for`. "last" is on the last loop that the source collapses. "inner" is on the
    # innermost loops that look independent, which may be in the body.
    simd: str | None = None


# The likeliest winners come first, because the fastest run so far limits the time of the others.
FORMS = {
    "for + simd": Form(simd="last"),
    "for": Form(),
    "for + inner simd": Form(simd="inner"),
    "collapse + simd": Form(collapse=True, simd="outer"),
    "collapse": Form(collapse=True),
    "collapse + inner simd": Form(collapse=True, simd="inner"),
    "for + outer simd": Form(simd="outer"),
}


def collapse_depth(clauses: str) -> int:
    found = re.search(r"collapse\((\d+)\)", clauses)
    return int(found[1]) if found else 1


def innermost_independent(source: str, loops: list[Loop], reduced: set[str]) -> list[Loop]:
    fit = [loop for loop in loops if looks_independent(source[loop.start : loop.end], reduced)]
    return [loop for loop in fit if not any(loop.start < other.start < loop.end for other in fit)]


def host_region(source: str, region: re.Match[str], form: Form) -> str:
    """`source` with one region in `form`. Lines keep their numbers, so that equal code gives equal executables."""
    depth, nest = collapse_depth(region[1]), nest_at(source, region.end())
    clauses = re.findall(r" (?:reduction|private)\([^)]*\)", region[1])
    shared_loops = depth if form.collapse else 1
    combined = form.simd == "outer" or (form.simd == "last" and depth == shared_loops)
    directive = "#pragma omp parallel for" + " simd" * combined + "".join(clauses)
    if shared_loops > 1:
        directive += f" collapse({shared_loops})"

    marked = [nest[depth - 1]] if form.simd == "last" and not combined else []
    if form.simd == "inner":
        clauses = [clause for clause in clauses if "[" not in clause]  # a copy of an array for each lane never pays
        marked = innermost_independent(source, nest[shared_loops:], set(re.findall(r"\w+", "".join(clauses))))
    for loop in reversed(marked):
        source = f'{source[: loop.start]}_Pragma("omp simd{"".join(clauses)}") {source[loop.start :]}'
    return source[: region.start()] + directive + source[region.end() :]


def host_form(source: str, form: Form) -> str:
    source = NEEDLESS.sub("", source.replace("\\\n", "")).replace("#pragma acc atomic", "#pragma omp atomic")
    while region := REGION.search(source):
        source = host_region(source, region, form)
    if left := re.search(r"^#pragma (?:acc|omp target).*", source, re.MULTILINE):
        raise ValueError(f"no host OpenMP form for: {left[0]}")
    return source


def distinct_forms(source: str, *, sequential: bool) -> dict[str, str]:
    """Each form's text by its name, without those that repeat an earlier one."""
    names: dict[str, str] = {}
    for name, form in FORMS.items():
        names.setdefault(host_form(source, form), name)
    if sequential:
        names.setdefault(re.sub(r"^#pragma omp.*", "", host_form(source, Form()), flags=re.MULTILINE), "sequential")
    return {name: text for text, name in names.items()}
