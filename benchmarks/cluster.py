"""Scores Parquet shards on a local Dask cluster: `python -m benchmarks.cluster --millions 50`."""

import argparse
import json
import sys
import time
from dataclasses import replace

import detscore
from benchmarks.child import peak_megabytes
from benchmarks.data.cache import cached_paths
from benchmarks.data.parquet_shards import ParquetShards
from benchmarks.data.shapes import COCO
from detscore.distributed.connecting import client_of, local_cluster

WORST_CASE = replace(COCO, name="one-class-tied", classes=1, tied_scores=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--millions", type=int, default=50, help="Of predictions. Default: 50.")
    parser.add_argument("--workers", type=int, default=2, help="Default: 2.")
    parser.add_argument("--memory", default="2GB", help="The limit of each. Default: 2GB.")
    parser.add_argument("--tied", action="store_true", help="One class, and all scores equal.")
    parser.add_argument("--check", action="store_true", help="Compare with one machine afterwards.")
    arguments = parser.parse_args()
    data = ParquetShards(WORST_CASE if arguments.tied else COCO, copies=2 * arguments.millions)
    paths = cached_paths(data)

    with (
        local_cluster(arguments.workers, memory_limit=arguments.memory) as cluster,
        client_of(cluster) as client,
    ):
        workers, start = client.nthreads().keys(), time.perf_counter()
        result = detscore.evaluate(*paths, client=client)
        seconds = time.perf_counter() - start
        peaks = client.run(peak_megabytes)
    figures = {
        "predictions": result.census.count,
        "objects": len(result.truth),
        "seconds": round(seconds, 1),
        "predictions a second": round(result.census.count / seconds),
        "peak MB of each worker": [round(peak) for peak in peaks.values()],
        "peak MB of the driver and scheduler": round(peak_megabytes()),
        "workers restarted": len(peaks.keys() - workers),
        result.primary: result.metrics[result.primary],
    }
    print(json.dumps(figures, indent=2), flush=True)
    if arguments.check:
        if detscore.evaluate(*paths).to_json() != result.to_json():
            sys.exit("One machine gives other figures.")
        print(f"One machine gives the same figures, in {peak_megabytes():,.0f} MB.")


if __name__ == "__main__":
    main()
