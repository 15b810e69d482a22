"""Results as Markdown tables and an SVG chart."""

import math
from statistics import geometric_mean

from measure import Result

BOUNDS = {"compute": "computation or cache", "memory": "memory", "latency": "latency"}
# The chart's groups, each with its label and colour.
GROUPS = {
    "application": ("application loops", "#6b46c1"),
    "compute": ("textbook: computation", "#2b6cb0"),
    "memory": ("textbook: memory", "#2f855a"),
    "latency": ("textbook: latency", "#b7791f"),
}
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


def speed_row(result: Result) -> list[str]:
    peer = f"{duration(result.peer.microseconds)} ({result.peer_name})"
    return [result.name, duration(result.ferry.microseconds), peer, f"{result.speedup:.2f}×"]


def application_table(results: list[Result]) -> str:
    least = min(results, key=lambda result: result.speedup)
    return table(
        [
            ["Program", "Ferry", "Best peer", "Speed-up"],
            *map(speed_row, results),
            ["**Geometric mean**", "", "", f"**{geometric_mean(result.speedup for result in results):.2f}×**"],
            [f"**Minimum** ({least.name})", "", "", f"**{least.speedup:.2f}×**"],
        ]
    )


def textbook_table(results: list[Result]) -> str:
    mean = geometric_mean(result.speedup for result in results)
    return f"{speed_table(results)}\nThe geometric mean of all is {mean:.2f}×.\n"


def speed_table(results: list[Result]) -> str:
    streams = [timing.bandwidth for r in results if r.name in STREAM for timing in (r.ferry, r.peer)]
    peak = max(streams, default=0)
    rows = [["Program", "Ferry", "Best peer", "Speed-up", "Bandwidth"]]
    for bound, label in BOUNDS.items():
        group = [result for result in results if result.bound == bound]
        for result in group:
            used = result.ferry.bandwidth
            bandwidth = f"{used:.1f} GB/s" + (f" ({used / peak:.0%})" if peak else "") if used else ""
            rows.append([*speed_row(result), bandwidth])
        if len(group) > 1:
            mean = geometric_mean(result.speedup for result in group)
            shares = [result.ferry.bandwidth / peak for result in group if peak and result.ferry.bandwidth]
            share = f"**{geometric_mean(shares):.0%}**" if shares else ""
            rows.append([f"**Bound by {label}**", "", "geometric mean", f"**{mean:.2f}×**", share])
    note = f"\nShares are of {peak:.1f} GB/s, the most that any build reached on a STREAM kernel.\n" if peak else ""
    return table(rows) + note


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
    for k, (label, colour) in enumerate(GROUPS.values()):
        parts.append(f'<text x="{10 + 180 * k}" y="40" fill="{colour}">■ {label}</text>')
    for power in range(low, high + 1):
        at, colour = x(2.0**power), "#ddd" if power else "#333"
        parts.append(f'<path d="M{at} {top}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{at}" y="{bottom + 18}" text-anchor="middle">{2.0**power:g}×</text>')
    for k, result in enumerate(sorted(results, key=lambda result: list(GROUPS).index(result.bound))):
        y, (start, end) = top + pitch * k, sorted((x(1), x(result.speedup)))
        parts += [
            f'<text x="{left - 10}" y="{y + 15}" text-anchor="end">{result.name}</text>',
            f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="16" fill="{GROUPS[result.bound][1]}"/>',
            f'<text x="{end + 5}" y="{y + 15}">{result.speedup:.2f}×</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
