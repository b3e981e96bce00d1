"""Surveys predictions on a cluster, and joins their stand-ins to labels that are read here."""

from dataclasses import replace
from typing import Any

from dask import is_dask_collection

from detscore.distributed.cells import CellReader
from detscore.distributed.cluster import Cluster
from detscore.distributed.cluster_scores import Sharded
from detscore.distributed.shards import find_shards
from detscore.distributed.stages import survey
from detscore.distributed.survey import StandIns
from detscore.formats.options import ReadOptions
from detscore.formats.reading import fitted, read_truth
from detscore.tables.checks import checked_predictions
from detscore.tables.detections import GroundTruth
from detscore.tables.tasks import SHAPES, Task, held_shapes, needed_shapes
from detscore.workers import Workers


def read_sharded(
    client: Any,
    given_truth: Any,
    given_predictions: Any,
    task: Task | None,
    options: ReadOptions,
    workers: Workers,
    *,
    any_class: bool,
) -> tuple[GroundTruth, Sharded] | None:
    """None for predictions that a cluster cannot read in pieces."""
    if (shards := find_shards(given_predictions, options)) is None:
        return None
    cluster = Cluster(client, workers.progress)
    reader = CellReader(options.get("columns"), needed_shapes(task) if task else SHAPES)
    own = survey(cluster, reader, shards.pieces)
    own = replace(own, source=shards.source).noting(*shards.notes)
    if is_dask_collection(given_truth):
        given_truth = cluster.results(given_truth)
    shapes = needed_shapes(task) if task else held_shapes(own)
    tables = read_truth(given_truth, options, workers, shapes), checked_predictions(own)
    truth, joined = fitted(
        *tables, given_predictions, task, options, is_coco=False, any_class=any_class
    )
    assert isinstance(joined, StandIns)
    return truth, Sharded(
        cluster, reader._replace(normalised=own.normalised), shards.pieces, own, joined
    )
