"""Results as Markdown tables and an SVG chart."""

import math
from statistics import geometric_mean

from measure import Result

BOUNDS = {"compute": "computation or cache", "memory": "memory", "latency": "latency"}
COLOURS = {"compute": "#2b6cb0", "memory": "#2f855a", "latency": "#b7791f"}
STREAM = ("copy", "scale", "add", "triad", "dot")


def table(rows: list[list[str]]) -> str:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in ruled)


def duration(microseconds: float) -> str:
    for unit, scale in (("s", 1e6), ("ms", 1e3), ("µs", 1)):
        if microseconds >= scale:
            return f"{microseconds / scale:.3g} {unit}"
    return f"{microseconds * 1e3:.3g} ns"


def by_bound(results: list[Result]) -> list[Result]:
    return [result for bound in BOUNDS for result in results if result.bound == bound]


def speed_table(results: list[Result]) -> str:
    streams = [timing.bandwidth for r in results if r.name in STREAM for timing in (r.ferry, r.peer)]
    peak = max(streams, default=0)
    rows = [["Program", "Ferry", "Best peer", "Speed-up", "Bandwidth"]]
    for bound, label in BOUNDS.items():
        group = [result for result in results if result.bound == bound]
        for result in group:
            used = result.ferry.bandwidth
            bandwidth = f"{used:.1f} GB/s" + (f" ({used / peak:.0%})" if peak else "") if used else ""
            peer = f"{duration(result.peer.microseconds)} ({result.peer_name})"
            rows.append([result.name, duration(result.ferry.microseconds), peer, f"{result.speedup:.2f}×", bandwidth])
        if len(group) > 1:
            mean = geometric_mean(result.speedup for result in group)
            shares = [result.ferry.bandwidth / peak for result in group if peak and result.ferry.bandwidth]
            share = f"**{geometric_mean(shares):.0%}**" if shares else ""
            rows.append([f"**Bound by {label}**", "", "geometric mean", f"**{mean:.2f}×**", share])
    note = f"\nShares are of {peak:.1f} GB/s, the most that any build reached on a STREAM kernel.\n" if peak else ""
    return table(rows) + note


def compile_table(times: dict[str, tuple[float, float]]) -> str:
    rows = [["Source", "ferrycc -O3", "gcc -O3 -fopenacc", "Ratio"]]
    for name, (ferry, gcc) in times.items():
        rows.append([name, f"{ferry:.2f} s", f"{gcc:.2f} s", f"{ferry / gcc:.1f}×"])
    growth = times["40 regions"][0] / times["4 regions"][0]
    return table(rows) + f"\nTen times the regions take {growth:.1f} times as long.\n"


def chart(results: list[Result]) -> str:
    """A bar for each speed-up, on a logarithmic axis, starting from 1."""
    left, width, top, pitch = 170, 500, 56, 22
    low = math.floor(math.log2(min(0.9, *(result.speedup for result in results))))
    high = math.ceil(math.log2(max(2, *(result.speedup for result in results))))
    bottom = top + pitch * len(results)

    def x(speedup: float) -> int:
        return round(left + width * (math.log2(speedup) - low) / (high - low))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{bottom + 30}" font-family="sans-serif" '
        'font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Speed-up over the best peer</text>',
    ]
    for k, (bound, label) in enumerate(BOUNDS.items()):
        parts.append(f'<text x="{10 + 250 * k}" y="40" fill="{COLOURS[bound]}">■ bound by {label}</text>')
    for power in range(low, high + 1):
        at, colour = x(2.0**power), "#ddd" if power else "#333"
        parts.append(f'<path d="M{at} {top}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{at}" y="{bottom + 18}" text-anchor="middle">{2.0**power:g}×</text>')
    for k, result in enumerate(by_bound(results)):
        y, (start, end) = top + pitch * k, sorted((x(1), x(result.speedup)))
        parts += [
            f'<text x="{left - 10}" y="{y + 15}" text-anchor="end">{result.name}</text>',
            f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="16" fill="{COLOURS[result.bound]}"/>',
            f'<text x="{end + 5}" y="{y + 15}">{result.speedup:.2f}×</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
