"""Times the application loops for dense algebra at several sizes, against OpenBLAS."""

import ctypes
from dataclasses import replace

from host import Host, application
from measure import BENCH, Build, Program, build_peer
from peers import PLAIN
from report import table

SIZES = (500, 1024, 2000)
# Each routine's source, its macros, and its floating-point operations divided by n³.
ROUTINES = {
    "DGEMM": ("dgemm.c", "-DSIZE={n} -DREAL=double", 2),
    "SGEMM": ("dgemm.c", "-DSIZE={n} -DREAL=float", 2),
    "syrk": ("syrk.c", "-DROWS={n} -DCOLUMNS={n}", 1),
}


def library_name() -> str:
    """OpenBLAS falls back to old kernels on a CPU that it does not know, so the name says which it chose."""
    library = ctypes.CDLL("libopenblas.so")
    library.openblas_get_config.restype = library.openblas_get_corename.restype = ctypes.c_char_p
    version, core = library.openblas_get_config().decode().split()[1], library.openblas_get_corename().decode()
    return f"OpenBLAS {version} runs its {core} kernels"


def section(host: Host) -> str:
    cases = {}
    for routine, (file, macros, factor) in ROUTINES.items():
        for n in SIZES:
            program = replace(application(BENCH / "applications" / file), name=f"{routine}_{n}")
            program = replace(program, tolerance=1e-5) if "float" in macros else program
            cases[program] = routine, n, macros.format(n=n).split(), factor * n**3

    def build(program: Program) -> tuple[Build, Build]:
        source, flags = BENCH / "openblas" / program.source.name, cases[program][2]
        peer = build_peer(host.cache, source, source.read_text(), [*PLAIN, *flags], ["-lopenblas", "-lm"])
        return host.build_ferry(program, *flags), program.build("OpenBLAS", peer)

    rows = [["Routine", "n", "Ferry", "OpenBLAS", "Share"]]
    for program, (ferry, peer) in host.build_all(build, list(cases)).items():
        routine, n, _, operations = cases[program]
        with host.attempt(program.name):
            peer.run()
            peer.best.clear()  # that run was for the checksum
            host.take_turns(program, [ferry, peer], peer.checksum)
            ours, theirs = (1e-3 * operations / each.best[program.name].microseconds for each in (ferry, peer))
            rows.append([routine, str(n), f"{ours:.1f} GFLOP/s", f"{theirs:.1f} GFLOP/s", f"{ours / theirs:.0%}"])
    return f"{table(rows)}\n{library_name()}.\n" if rows[1:] else ""
