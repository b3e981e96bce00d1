"""Times detscore and its peers on generated data, and checks that their figures agree."""

import argparse
import sys
from fnmatch import filter as matching
from pathlib import Path

from benchmarks.agreement import disagreements
from benchmarks.measure import ToolError, floor_seconds, measure
from benchmarks.record import json_record
from benchmarks.table import Row, markdown_table
from benchmarks.workload import Workload
from benchmarks.workloads import DEFAULT_WORKLOADS, EXTRA_WORKLOADS, GROUPS, WORKLOADS
from detscore.workers import usable_cores


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, got {text}")
    return int(text)


def parse_options() -> argparse.Namespace:
    tools = sorted({tool for workload in WORKLOADS.values() for tool in workload.tools})
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        default=list(DEFAULT_WORKLOADS),
        help=f"default: {', '.join(DEFAULT_WORKLOADS)}; also: {', '.join(EXTRA_WORKLOADS)}; or a "
        "pattern, such as 'drop-in*' or '*'",
    )
    parser.add_argument(
        "--threads", type=positive, default=usable_cores(), metavar="N", help="default: all cores"
    )
    parser.add_argument("--rounds", type=positive, default=3, metavar="N", help="default: 3")
    parser.add_argument(
        "--only-tools",
        nargs="+",
        choices=tools,
        default=tools,
        metavar="TOOL",
        help=f"any of: {', '.join(tools)}",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every sample")
    options = parser.parse_args()
    for pattern in options.workloads:
        if not matching(WORKLOADS, pattern):
            parser.error(f"no workload is named {pattern}; choose from {', '.join(WORKLOADS)}")
    options.workloads = [name for each in options.workloads for name in matching(WORKLOADS, each)]
    return options


def measured_row(workload: Workload, tools: list[str], threads: int, rounds: int) -> Row:
    job = workload.job(threads)
    floor = floor_seconds(job)  # First, so that no tool meets a cold page cache.
    samples = measure(job, workload.interface, tools, rounds)
    if faults := disagreements(samples, workload.compared_figures(job), workload.tolerance):
        raise ToolError("\n".join(faults))
    return Row(workload, samples, floor)


def main() -> int:
    options = parse_options()
    rows: dict[str, Row] = {}
    failed = []
    for name in options.workloads:
        workload = WORKLOADS[name]
        if not (tools := [tool for tool in workload.tools if tool in options.only_tools]):
            continue
        try:
            rows[name] = measured_row(workload, tools, options.threads, options.rounds)
            print(f"{name}: {rows[name].every_cost()}", file=sys.stderr)
        except ToolError as error:
            print(f"FAILED {name}: {error}", file=sys.stderr)
            failed.append(name)

    if rows:
        print(markdown_table(GROUPS, rows))
        print(f"Medians of up to {options.rounds} rounds, on {options.threads} threads.")
    if options.json:
        options.json.write_text(json_record(rows, options.threads))
    if failed:
        print(f"FAILED, and left out of the table: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
