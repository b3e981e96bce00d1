"""What a user meets around the figures: messages, the command, progress and open ports."""

import json
import pickle
import socket
import subprocess
import sys

import psutil
import pyarrow as pa
import pytest
from click.testing import CliRunner

import detscore
from detscore import InputError, evaluate
from detscore.api.evaluation import scorer
from detscore.cli.main import commands
from detscore.distributed import shards
from detscore.distributed.connecting import client_of, local_cluster
from support.processes import COMMAND
from support.scenes import box, random_scene, truth_of, write
from support.shards import write_shards


@pytest.fixture
def files(tmp_path):
    truth, found = random_scene(0, "segm")
    return write(tmp_path / "gt.json", truth), write_shards(tmp_path / "shards", found)


def run(*arguments):
    return CliRunner().invoke(commands, ["eval", *map(str, arguments)])


def test_the_result_prints_and_pickles_but_has_no_objects(client, files):
    steps = []
    result = scorer(*files, {}, lambda *step: steps.append(step), client)({})
    assert ("Surveying the shards", 3, 3) in steps
    assert {"Matching", "Drawing curves"} <= {stage for stage, done, _ in steps if done}
    assert str(pickle.loads(pickle.dumps(result))) == str(evaluate(*files))
    assert result.to_arrow().to_pylist()[0] == evaluate(*files).to_arrow().to_pylist()[0]
    for analysis in (
        lambda: result.matches,
        lambda: result.to_arrow("per_image"),
        lambda: result.raw_curve("class 0"),
        lambda: detscore.diagnose(result),
        lambda: detscore.compare(result, result),
    ):
        with pytest.raises(InputError, match="on one machine"):
            analysis()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"score": None}, "has no score"),
        ({"image_id": 999}, "refers to image 999"),
        ({"segmentation": {"size": [180, 240], "counts": "!"}}, "has a corrupt run-length string"),
    ],
    ids=["reading", "joining", "matching"],
)
def test_a_fault_is_named_by_file_and_row(client, tmp_path, monkeypatch, change, problem):
    monkeypatch.setattr(shards, "PIECE_BYTES", 1)
    truth, found = random_scene(0, "segm")
    found = [{**each, "bbox": [0, 0, 9, 9]} for each in found[:60]]
    found[47] |= change
    folder = write_shards(tmp_path / "shards", pa.Table.from_pylist(found), 2, row_group_size=10)
    with pytest.raises(InputError, match=rf"part-01\.parquet\[17\] {problem}"):
        evaluate(truth, folder, client=client)


def test_a_wrong_pose_far_from_any_labelled_one(client, tmp_path):
    pose = [5, 5, 2] * 17
    truth = truth_of([box(0, 1, [0, 0, 9, 9], keypoints=pose)], images=range(40))
    found = [box(key, 1, [0, 0, 9, 9], keypoints=pose, score=1) for key in [*range(40)] * 20]
    found[-1]["keypoints"] = pose[3:]
    with pytest.raises(InputError, match="has 48 numbers as its keypoints"):
        evaluate(truth, write_shards(tmp_path / "shards", found), client=client)


def test_a_shard_that_is_cut_short(client, files):
    shard = files[1] / "part-01.parquet"
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"part-01\.parquet"):
        evaluate(*files, client=client)


def test_other_input_is_scored_here_and_says_so(client):
    truth, found = random_scene(0)
    result = evaluate(truth, found, client=client)
    assert result.map50 == evaluate(truth, found).map50
    assert "The cluster was not used" in result.warnings[-1]


def listening(client):
    workers = client.run(lambda: psutil.Process().pid).values()
    processes = [psutil.Process(), *map(psutil.Process, workers)]
    sockets = [each for process in processes for each in process.net_connections()]
    return {each.laddr for each in sockets if each.status == "LISTEN"}


def test_a_local_cluster_listens_on_loopback_only(client):
    assert {address.ip for address in listening(client)} == {"127.0.0.1"}
    assert not client.run_on_scheduler(lambda dask_scheduler: "bokeh" in sys.modules)


@pytest.mark.filterwarnings("ignore:Port .* is already in use", "ignore::ResourceWarning")
def test_the_dashboard_is_on_loopback_and_at_the_port_asked_for():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port} cannot be used"):
            local_cluster(0, port)
    with local_cluster(1, port) as cluster, client_of(cluster) as client:
        addresses = listening(client)
    assert ("127.0.0.1", port) in addresses
    assert {address.ip for address in addresses} == {"127.0.0.1"}


def test_the_command_with_a_scheduler(client, files):
    outcome = run(*files, "--scheduler", client.scheduler.address, "--require", "mAP50>0.99")
    assert outcome.exit_code == 1
    assert outcome.stdout == run(*files, "--require", "mAP50>0.99").stdout


def test_the_command_with_workers_of_its_own(files):
    command = [*COMMAND, "eval", *files, "--json", "--workers", "2"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(process.stdout) == json.loads(run(*files, "--json").stdout)
    assert process.stderr == run(*files).stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--workers", "2", "--scheduler", "x"], "not both"),
        (["--workers", "2", "--ci"], "on one machine"),
        (["--workers", "2", "--export", "tables"], "other than per_class"),
        (["--dashboard", "8787"], "needs --workers"),
        (["--scheduler", "nonsense://"], "cannot be reached"),
    ],
)
def test_options_that_do_not_fit(files, arguments, problem):
    outcome = run(*files, *arguments)
    assert outcome.exit_code == 2
    assert problem in outcome.stderr


@pytest.mark.parametrize("library", ["distributed", "bokeh"])
def test_without_a_library(files, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert f"pip install {library}" in run(*files, "--workers", "2", "--dashboard", "8787").stderr
