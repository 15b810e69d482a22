"""Compares the front end with a host compiler. Usage: run.py PROBE gcc|clang GROUP"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
PROBE, FAMILY, GROUP = sys.argv[1:]
COMPILER = shutil.which("clang-19" if FAMILY == "clang" else FAMILY) or shutil.which(FAMILY)
FLAGS = ["-w", f"-I{CASES}", "-Wno-implicit-int", "-Wno-implicit-function-declaration"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def output_of(*command):
    done = run(*command)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr}"
    return done.stdout


def probe(text, *flags, name="case.c"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    output_of(COMPILER, *FLAGS, *flags, "-E", name, "-o", "case.i")
    return run(PROBE, "case.i")


def require_agreement(text, label):
    ours = probe(text, "-std=gnu2x" if "[[" in text else "-std=gnu11")
    assert ours.returncode == 0, f"{label}:\n{ours.stderr}"
    output_of(COMPILER, *FLAGS, "-std=gnu2x" if "[[" in text else "-std=gnu11", "case.c", "-o", "case", "-lm")
    theirs = output_of("./case").splitlines()
    assert theirs and len(theirs) == len(ours.stdout.splitlines()), label
    pairs = enumerate(zip(ours.stdout.splitlines(), theirs, strict=True))
    wrong = [f"value {i}: Ferry has {a}, {FAMILY} has {b}" for i, (a, b) in pairs if a != b]
    assert not wrong, "\n".join([label, *wrong[:20]])


def agreement():
    for case in sorted(CASES.glob("*.in")):
        require_agreement(case.read_text(), case.name)
    sections = "double a[4][5], **p;\n#pragma probe a[1:2]\nvoid f(int n) {\n#pragma probe p[:n][0:n ? 1 : 2:2]\n}\n"
    assert probe(sections).stdout == "section of double [5]\nsection of double\n"


def random_record(rng, index):
    """A record's definition, and statements that show its layout and each member's bits."""
    widths = {"char": 8, "unsigned short": 16, "int": 32, "unsigned long": 64, "_Bool": 1}
    members, shows = [], [f"LAYOUT(r{index});"]
    for position in range(rng.randint(1, 7)):
        name, base = f"m{position}", rng.choice(list(widths))
        attribute = rng.choice(
            [""] * 8 + ["__attribute__((packed))", f"__attribute__((aligned({2 ** rng.randint(0, 5)})))"]
        )
        form = rng.random()
        if form < 0.15 and position:
            members.append(f"{base} : {rng.choice([0, rng.randint(0, widths[base])])};")
        elif form < 0.55:
            members.append(
                f"{base} {name} : {rng.randint(1, widths[base])} {'' if 'aligned' in attribute else attribute};"
            )
            shows.append(f"{{ static r{index} x = {{.{name} = -1}}; BYTES(x); }}")
        else:
            base = rng.choice([base, base, "long double", "float _Complex", "void *", f"r{rng.randint(0, index - 1)}"])
            members.append(f"{base} {name}{rng.choice(['', '', '[3]'])} {attribute};")
            shows.append(f"show(offsetof(r{index}, {name}));")
    attribute = rng.choice([""] * 4 + ["__attribute__((packed))", "__attribute__((aligned(16)))"])
    text = f"typedef {rng.choice(['struct'] * 4 + ['union'])} {{ {' '.join(members)} }} {attribute} r{index};\n"
    if rng.random() < 0.25:
        text = f"#pragma pack(push, {2 ** rng.randint(0, 3)})\n{text}#pragma pack(pop)\n"
    return text, "\n".join(shows)


def layouts():
    for seed in range(4):
        rng = random.Random(seed)
        records, shows = zip(*(random_record(rng, index) for index in range(1, 150)), strict=True)
        head = '#include "show.inc"\ntypedef char r0;\n'
        require_agreement(head + "".join(records) + "int main(void) {\n" + "\n".join(shows) + "\n}\n", f"seed {seed}")


def glibc_headers():
    """Those of Debian's package, or else the standard ones."""
    listing = run("dpkg", "-L", "libc6-dev").stdout if shutil.which("dpkg") else ""
    names = re.findall(r"^/usr/include/(?:\w+-linux-gnu/)?(.*\.h)$", listing, re.MULTILINE)
    names = [
        name for name in names if not re.match(r"bits/|gnu/(stubs|lib-names)-|finclude/|regexp\.h|sys/(elf|vm86)", name)
    ]
    standard = "assert complex ctype errno fenv inttypes locale math pthread setjmp signal stdio stdlib string tgmath"
    return sorted(names) or [f"{name}.h" for name in standard.split()]


def headers():
    names, flags = [*glibc_headers(), "stdatomic.h", "stdarg.h"], []
    if os.uname().machine == "x86_64":
        names += ["immintrin.h", "x86intrin.h"]
    if shutil.which("mpicc"):
        names.append("mpi.h")
        flags = re.findall(r"-I\S+", run("mpicc", "-show").stdout)
    text = "".join(f"#include <{name}>\n" for name in names)
    for mode in (["-std=gnu11"], ["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-ffast-math", "-fopenmp"]):
        done = probe(text, *mode, *flags)
        assert done.returncode == 0, f"{mode}:\n{done.stderr[:4000]}"
    print(f"parsed {len(names)} headers")


def require_errors(text, *expected, name="case.c"):
    done = probe(text, name=name)
    found = [line.removeprefix(name + ":") for line in done.stderr.splitlines() if ": error: " in line]
    assert done.returncode == 1 and len(found) == len(expected), done.stderr[:2000]
    assert all(re.match(pattern, line) for pattern, line in zip(expected, found, strict=True)), done.stderr[:2000]
    return done.stderr


def errors():
    text = "int f(int count)\n{\n    return   count  /* c */ +   cuont;\n}\n"
    shown = require_errors(text, "3:33: error: 'cuont' is not declared; did you mean 'count'")
    assert shown.endswith("    3 |     return   count  /* c */ +   cuont;\n      | " + " " * 32 + "^\n"), shown
    require_errors(b"\xef\xbb\xbfint a =  b; // \xe9\r\nint c =  d;\r\n", "1:10: ", "2:10: ", name='a "b" c.c')
    require_errors("int a[4];\r\n#pragma probe a[0: \\\r\n      size]\r\n", "3:7: error: 'size' is not")
    require_errors("#define BAD (1 + nothing)\nint a =    BAD;\n", "2:12: error: 'nothing'")
    require_errors(
        "void f(int n) {\n n = ;\n for (;; n n) { n++; }\n#pragma probe n n\n n.x; }\n",
        "2:6: error: expected an expression",
        "3:12: error: expected '\\)'",
        "4:17: ",
        "5:4: .*no member",
    )
    require_errors("typedef int real;\nrael x;\n", "2:1: error: unknown type name 'rael'; did you mean 'real'")
    require_errors("struct s { int width; } s;\nint a = sizeof s.widht;\n", "2:18: .*did you mean 'width'")
    require_errors("void f(void) { if (1) {\n", "1:14: error: this '{' is never closed")
    depth = 50000
    for deep in ("(" * depth + "1" + ")" * depth, "1" + "+1" * depth, "!" * depth + "1", f"(int {'*' * depth})0"):
        require_errors(f"int a = {deep};\n", r"1:\d+: error: .*nested more than 2000 levels")
    require_errors("void f(void) {" + "{" * depth + "}" * depth + "}\n", r"1:\d+: error: .*nested more than 2000")


if not COMPILER:
    print(f"skipped: {FAMILY} is not installed")
    sys.exit(77)
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    {"agreement": agreement, "layouts": layouts, "headers": headers, "errors": errors}[GROUP]()
