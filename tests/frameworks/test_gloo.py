"""Two real processes, which meet through a file and talk over loopback."""

import os
import pickle
import sys
from datetime import timedelta

import pytest
import torch.distributed as dist
import torch.multiprocessing
from torch.utils.data import DistributedSampler

from detscore import InputError, MeanAveragePrecision, evaluate
from frameworks.tensors import as_tensors
from support.scenes import random_scene
from support.streams import assert_same_bits, fed, image_dicts

IMAGES = 13
TASKS = ("bbox", "segm", "keypoints")


def shards(rank):
    padded = list(DistributedSampler(range(IMAGES), num_replicas=2, rank=rank, seed=3))
    assert len(padded) == 7
    return {
        "padded": padded,
        "uneven": range(3) if rank else range(3, IMAGES),
        "one idle": range(IMAGES) if rank else [],
    }


def metric_of(pairs):
    metric = MeanAveragePrecision(box_format="xywh", class_metrics=True)
    for target, output in pairs:
        metric.update([as_tensors(output)], [as_tensors(target)])
    return {name: value.tolist() for name, value in metric.compute().items()}


def work(rank, folder):
    dist.init_process_group(
        "gloo", (folder / "meeting").as_uri(), timedelta(seconds=120), world_size=2, rank=rank
    )
    outcomes = {}
    for task in TASKS:
        truth, found = random_scene(5, task, images=IMAGES)
        pairs = image_dicts(truth, found)
        for name, indices in shards(rank).items():
            own = [pairs[index] for index in indices]
            outcomes[task, name] = fed(own, task=task, names=truth["categories"]).compute()
            if task == "bbox":
                outcomes["metric", name] = metric_of(own)
    try:
        fed([], iou=0.5 + rank / 4).compute()
    except InputError as error:
        outcomes["unlike"] = str(error)
    (folder / f"{rank}.pickle").write_bytes(pickle.dumps(outcomes))
    dist.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gloo")
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.multiprocessing.spawn(work, (folder,), nprocs=2)
    return [pickle.loads((folder / f"{rank}.pickle").read_bytes()) for rank in range(2)]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("split", shards(0))
def test_every_rank_gets_the_result_of_one_process(ranks, task, split):
    expected = evaluate(*random_scene(5, task, images=IMAGES))
    for outcomes in ranks:
        assert_same_bits(outcomes[task, split], expected)
        assert outcomes[task, split].signature == expected.signature


@pytest.mark.parametrize("split", shards(0))
def test_the_metric_gathers_too(ranks, split):
    expected = metric_of(image_dicts(*random_scene(5, images=IMAGES)))
    assert [outcomes["metric", split] for outcomes in ranks] == [expected, expected]


def test_unlike_settings_fail_on_every_rank(ranks):
    assert all("different settings" in outcomes["unlike"] for outcomes in ranks)
