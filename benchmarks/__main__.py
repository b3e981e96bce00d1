"""Times detscore and its peers on generated data, and checks that their figures agree."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.agreement import disagreements
from benchmarks.measure import Samples, ToolError, measure
from benchmarks.record import json_record
from benchmarks.table import markdown_table
from benchmarks.workloads import DEFAULT_WORKLOADS, EXTRA_WORKLOADS, WORKLOADS


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
        help=f"default: {', '.join(DEFAULT_WORKLOADS)}; also: {', '.join(EXTRA_WORKLOADS)}; or all",
    )
    parser.add_argument(
        "--threads", type=positive, default=usable_cores(), metavar="N", help="default: all cores"
    )
    parser.add_argument("--rounds", type=positive, default=5, metavar="N", help="default: 5")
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
    if unknown := set(options.workloads) - {*WORKLOADS, "all"}:
        parser.error(f"no workload is named {min(unknown)}; choose from {', '.join(WORKLOADS)}")
    if "all" in options.workloads:
        options.workloads = list(WORKLOADS)
    return options


def main() -> int:
    options = parse_options()
    results: dict[str, Samples] = {}
    failed = False
    for name in options.workloads:
        workload = WORKLOADS[name]
        tools = [tool for tool in workload.tools if tool in options.only_tools]
        print(f"{name}: {', '.join(tools) or 'no chosen tool does this job'}", file=sys.stderr)
        if not tools:
            continue
        job = workload.job(options.threads)
        names = workload.figures or job.figure_names()
        compared = [figure for figure in names if figure not in workload.incomparable]
        try:
            samples = measure(job, workload.interface, tools, options.rounds)
            faults = disagreements(samples, compared, workload.tolerance)
        except ToolError as error:
            faults = [str(error)]
        for fault in faults:
            print(f"FAILED {name}: {fault}", file=sys.stderr)
            failed = True
        if not faults:
            results[name] = samples

    if results:
        print(markdown_table(results))
        print(f"Medians. Rounds: {options.rounds}. Threads: {options.threads}.")
    if options.json:
        options.json.write_text(json_record(results, options.threads))
    if failed:
        print("FAILED: the workloads marked above are left out of the results.", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
