"""The measurements as Markdown: a section for each group of workloads."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.measure import Samples, medians
from benchmarks.workload import OURS, Workload
from benchmarks.workloads import Group

COSTS = ("detscore, s / MB", "Fastest peer, s", "Speed-up", "Memory")
HEADER = ("Workload", "What", *COSTS, "Target", "Met", "Floor, s")
LEGEND = """\
Speed-up: the fastest peer's time / ours. Memory: our peak / the leanest peer's.
Floor: the time to read the input's bytes once, on one thread."""


@dataclass(frozen=True)
class Row:
    workload: Workload
    samples: Samples
    floor_seconds: float

    def every_cost(self) -> str:
        return ", ".join(f"{tool} {self._cost(tool)}" for tool in self.samples)

    def cells(self) -> list[str]:
        ours = self._cost(OURS) if OURS in self.samples else ""
        reads_files = all(rounds[0].reads_files for rounds in self.samples.values())
        floor = f"{self.floor_seconds:.4f}" if reads_files else ""
        return [self.workload.about, ours, *self._against_peers(), floor]

    def _cost(self, tool: str) -> str:
        seconds, megabytes = medians(self.samples, "seconds"), medians(self.samples, "megabytes")
        return f"{seconds[tool]:.3f} / {megabytes[tool]:.0f}"

    def _against_peers(self) -> list[str]:
        if OURS not in self.samples or len(self.samples) == 1:
            return [""] * 5
        seconds, megabytes = medians(self.samples, "seconds"), medians(self.samples, "megabytes")
        our_seconds, our_megabytes = seconds.pop(OURS), megabytes.pop(OURS)
        peer = min(seconds, key=seconds.get)
        speed_up, memory = seconds[peer] / our_seconds, our_megabytes / min(megabytes.values())
        extra = our_seconds - seconds[peer]

        target, met = self.workload.target, {}
        if target.speed_up:
            met[f"{target.speed_up}x"] = speed_up >= target.speed_up
        if target.memory:
            met[f"{target.memory}"] = memory <= target.memory
        if target.extra_seconds:
            met[f"+{1000 * target.extra_seconds:.0f} ms"] = extra <= target.extra_seconds
        return [
            f"{peer.removesuffix('-pycocotools')} {seconds[peer]:.3f}",
            f"{1000 * extra:+.0f} ms" if target.extra_seconds else f"{speed_up:.2f}x",
            f"{memory:.2f}",
            ", ".join(met),
            ", ".join("yes" if each else "**no**" for each in met.values()),
        ]


def markdown_table(groups: Sequence[Group], rows: Mapping[str, Row]) -> str:
    sections = []
    for group in groups:
        if own := [[f"`{name}`", *rows[name].cells()] for name in group.workloads if name in rows]:
            title, _, description = group.about.partition("\n\n")
            sections += [f"### {title.rstrip('.')}", description.strip(), _aligned([HEADER, *own])]
    return "\n\n".join([*filter(None, sections), f"{LEGEND}\n{_import_costs(rows)}"])


def _aligned(rows: list[Sequence[str]]) -> str:
    """Without the columns that no row fills."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    header, *body = zip(*columns, strict=True)
    ruled = [header, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


def _import_costs(rows: Mapping[str, Row]) -> str:
    seconds: dict[str, list[float]] = {}
    for row in rows.values():
        if row.workload.interface == "files":
            for tool, median in medians(row.samples, "import_seconds").items():
                seconds.setdefault(tool, []).append(median)
    costs = ", ".join(f"{tool} {statistics.median(each):.3f} s" for tool, each in seconds.items())
    return f"Importing a tool is timed only in a whole process{costs and ': '}{costs}."
