"""The measurements as a Markdown table."""

import statistics
from collections.abc import Mapping

from benchmarks.measure import Samples, medians

OURS = "detscore"
ABSENT = "-"


def markdown_table(results: Mapping[str, Samples]) -> str:
    tools = list(dict.fromkeys(tool for samples in results.values() for tool in samples))
    rows = [
        ["Workload", *(f"{tool}, s / MB" for tool in tools), "Speed-up", "Memory"],
        *(
            [name, *(_cost(samples, tool) for tool in tools), *_ratios(samples)]
            for name, samples in results.items()
        ),
        ["import, not counted", *(_import_cost(results, tool) for tool in tools), "", ""],
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    legend = "Speed-up: the fastest peer's time / ours. Memory: our peak / the leanest peer's."
    return "\n".join([*lines, "", legend])


def _cost(samples: Samples, tool: str) -> str:
    if tool not in samples:
        return ABSENT
    return f"{medians(samples, 'seconds')[tool]:.3f} / {medians(samples, 'megabytes')[tool]:.0f}"


def _ratios(samples: Samples) -> list[str]:
    if OURS not in samples or len(samples) == 1:
        return [ABSENT, ABSENT]
    seconds, megabytes = medians(samples, "seconds"), medians(samples, "megabytes")
    our_seconds, our_megabytes = seconds.pop(OURS), megabytes.pop(OURS)
    return [
        f"{min(seconds.values()) / our_seconds:.2f}x",
        f"{our_megabytes / min(megabytes.values()):.2f}",
    ]


def _import_cost(results: Mapping[str, Samples], tool: str) -> str:
    seconds = [
        sample.import_seconds for samples in results.values() for sample in samples.get(tool, [])
    ]
    return f"{statistics.median(seconds):.3f}"
