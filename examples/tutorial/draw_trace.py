#!/usr/bin/env python3
"""Draws a stretch of a FERRY_TRACE file as an SVG picture, on standard output."""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any

COLOURS = {"kernel": "#2b6cb0", "halo": "#c05621", "peer copy": "#b7791f", "collective": "#805ad5", "share": "#a0aec0"}
COPY_COLOUR = "#2f855a"
LEFT, WIDTH, TOP, PITCH = 270, 620, 34, 28


def draw(events: list[dict[str, Any]], first: int, count: int) -> str:
    """From the start of kernel number `first` to the end of `count` kernels."""
    ranks = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = sorted((e for e in events if e["ph"] == "X" and e["dur"]), key=lambda e: (e["ts"], -e["dur"]))
    kernels = [e for e in spans if e["cat"] == "kernel"][first : first + count]
    if not kernels:
        raise SystemExit(f"the trace has no kernel number {first}")
    start, end = float(kernels[0]["ts"]), float(max(e["ts"] + e["dur"] for e in kernels))
    spans = [e for e in spans if e["ts"] < end and e["ts"] + e["dur"] > start]
    tracks = sorted({(e["pid"], e["tid"]) for e in spans})
    bottom = TOP + PITCH * len(tracks)

    def x(time: float) -> float:
        return LEFT + WIDTH * (min(max(time, start), end) - start) / (end - start)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for k, kind in enumerate(sorted({e["cat"] for e in spans})):
        parts.append(f'<text x="{LEFT + 100 * k}" y="18" fill="{COLOURS.get(kind, COPY_COLOUR)}">■ {kind}</text>')
    for tick in range(5):
        at, time = LEFT + WIDTH * tick // 4, (end - start) * tick / 4
        parts.append(f'<path d="M{at} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{at}" y="{bottom + 16}" text-anchor="middle">{time:.0f} µs</text>')
    for k, track in enumerate(tracks):
        parts.append(f'<text x="10" y="{TOP + PITCH * k + 18}">{ranks[track[0]]}, {escape(names[track])}</text>')
    for span in spans:
        y, left = TOP + PITCH * tracks.index((span["pid"], span["tid"])) + 3, x(span["ts"])
        width, colour = max(x(span["ts"] + span["dur"]) - left, 1), COLOURS.get(span["cat"], COPY_COLOUR)
        parts.append(f'<rect x="{left:.1f}" y="{y}" width="{width:.1f}" height="22" fill="{colour}"/>')
        if width > 7 * len(span["name"]):
            parts.append(f'<text x="{left + 3:.1f}" y="{y + 15}" fill="white">{escape(span["name"])}</text>')
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the number of the first kernel to show")
    parser.add_argument("--count", type=int, default=12, help="how many kernels to show")
    options = parser.parse_args()
    print(draw(json.loads(options.trace.read_text())["traceEvents"], options.first, options.count))


if __name__ == "__main__":
    main()
