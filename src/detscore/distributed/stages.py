"""The task graph: shards, then parts by image, then slices by score, then lanes."""

from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import pandas as pd
from dask import delayed
from distributed import futures_of

from detscore.distributed.cells import CellReader, Cells
from detscore.distributed.cluster import Cluster, Work
from detscore.distributed.exchange import answered, delivered, parcels, received, sent
from detscore.distributed.image_parts import (
    Join,
    Labelled,
    PartCensus,
    Plan,
    matched_part,
    split_by_image,
)
from detscore.distributed.survey import StandIns, merged, stand_ins, surveyed
from detscore.distributed.tallies import Lane, LaneTally, Slice, integrated, ranked_slice, tallied
from detscore.protocols.protocol import Protocol
from detscore.scoring.curves import Figures
from detscore.tables.arrays import Ints
from detscore.tables.tasks import Task

MERGED_AT_ONCE = 6
LABELS = -1  # The sender of a part's labels, which so come first.


def survey(cluster: Cluster, reader: CellReader, pieces: Sequence[Any]) -> StandIns:
    with cluster.stage("Surveying the shards", len(pieces)) as step:
        level = list(map(delayed(step(partial(surveyed, reader))), pieces))
        while len(level) > 1:
            merge, starts = delayed(partial(merged, reader)), range(0, len(level), MERGED_AT_ONCE)
            level = [merge(*level[at : at + MERGED_AT_ONCE]) for at in starts]
        return stand_ins(reader, cluster.results(level[0]))


def ranked_slices(
    cluster: Cluster,
    reader: CellReader,
    pieces: Sequence[Any],
    join: Join,
    parts: Iterable[Labelled],
    firsts: Ints,
    plan: Plan,
) -> tuple[list[Any], list[PartCensus]]:
    """The slices, which stay on the workers, and what each part found of its predictions."""
    labels = [cluster.kept(parcels(LABELS, {at: part})) for at, part in enumerate(parts)]
    shared_join, slice_count = cluster.kept(join), len(plan.cuts) + 1
    with cluster.stage("Matching", len(pieces) + len(labels)) as step:
        split = delayed(step(partial(_split, reader, firsts, plan.task)))
        shares = [split(at, piece, shared_join) for at, piece in enumerate(pieces)]
        by_image = delivered(sent([*labels, *shares]), len(labels))
        by_score = delivered(answered(by_image, step(partial(_match, plan))), slice_count + 1)
        *inboxes, censuses = sorted(
            futures_of(cluster.client.persist(by_score)), key=attrgetter("key")
        )
        slices = cluster.client.map(partial(_rank, plan.class_count), inboxes, pure=False)
        del inboxes
        return slices, cluster.results(delayed(received)(censuses))


def over_slices(
    cluster: Cluster, name: str, slices: Sequence[Any], work: Work, *arguments: Any
) -> list[Any]:
    with cluster.stage(name, len(slices)) as step:
        return list(cluster.results([delayed(step(work))(each, *arguments) for each in slices]))


def lane_figures(
    cluster: Cluster, slices: Sequence[Any], batches: Sequence[Sequence[Lane]], protocol: Protocol
) -> list[Figures]:
    """For each lane. One task draws the curves of each batch of them."""
    numbers = [[lane.number for lane in batch] for batch in batches]
    with cluster.stage("Drawing curves", len(slices) + len(batches)) as step:
        tally = delayed(step(partial(_tally, numbers)), nout=len(batches))
        by_batch = zip(*map(tally, slices), strict=True)
        drawn = [
            delayed(step(partial(_draw, batch, protocol)))(*tallies)
            for batch, tallies in zip(batches, by_batch, strict=True)
        ]
        return [figures for batch in cluster.results(drawn) for figures in batch]


def _split(
    reader: CellReader, firsts: Ints, task: Task, number: int, cells: Cells, join: Join
) -> pd.DataFrame:
    return parcels(number, split_by_image(reader.read(cells)[0], join, firsts, task))


def _match(plan: Plan, inbox: pd.DataFrame) -> pd.DataFrame:
    labelled, *shares = received(inbox)
    matched, census = matched_part(plan, labelled, *shares)
    return parcels(labelled.first, {**matched, len(matched): census})


def _rank(class_count: int, inbox: pd.DataFrame) -> Slice:
    return ranked_slice(received(inbox), class_count)


def _tally(batches: Sequence[Sequence[int]], part: Slice) -> list[list[LaneTally]]:
    tallies = iter(tallied(part, [lane for batch in batches for lane in batch]))
    return [[next(tallies) for _ in batch] for batch in batches]


def _draw(lanes: Sequence[Lane], protocol: Protocol, *slices: list[LaneTally]) -> list[Figures]:
    by_lane = zip(lanes, zip(*slices, strict=True), strict=True)
    return [integrated(tallies, lane.objects, protocol) for lane, tallies in by_lane]
