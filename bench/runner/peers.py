"""Rewrites a program's OpenACC directives into each host OpenMP form that a programmer might try."""

import re

FORMS = ("sequential", "for", "for + simd", "collapse", "collapse + simd")


def openmp_form(source: str, form: str) -> str:
    """The same loops under one of FORMS. "for + simd" puts simd on the innermost parallel loop."""
    lines: list[str] = []
    loops_to_simd, reductions = 0, ""
    for line in source.splitlines():
        if loops_to_simd and line.lstrip().startswith("for ("):
            loops_to_simd -= 1
            if not loops_to_simd:
                lines.append(f"#pragma omp simd{reductions}")
        if not line.startswith("#pragma acc"):
            lines.append(line)
        elif form == "sequential" or line.startswith("#pragma acc data"):
            continue
        elif line.startswith("#pragma acc atomic"):
            lines.append(line.replace("acc", "omp", 1))
        elif line.startswith("#pragma acc parallel loop"):
            reductions = "".join(re.findall(r" reduction\([^)]*\)", line))
            found = re.search(r"collapse\((\d+)\)", line)
            depth = int(found[1]) if found else 1
            collapse = f" collapse({depth})" if depth > 1 and "collapse" in form else ""
            simd = " simd" if "simd" in form and (collapse or depth == 1) else ""
            loops_to_simd = depth if "simd" in form and not simd else 0
            lines.append(f"#pragma omp parallel for{simd}{collapse}{reductions}")
        else:
            raise ValueError(f"no OpenMP form for: {line}")
    return "\n".join(lines) + "\n"


def distinct_forms(source: str) -> dict[str, str]:
    """Each form's text by its name, without those that repeat an earlier one."""
    forms: dict[str, str] = {}
    for form in FORMS:
        text = openmp_form(source, form)
        if text not in forms.values():
            forms[form] = text
    return forms
