"""hotcoco's `compare`, on two evaluations that have been matched."""

from hotcoco import COCO, COCOeval, compare

from benchmarks.job import Figures, Job
from benchmarks.runners.paired import RESAMPLES, model_paths

STATS = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


def load(job: Job) -> list[COCOeval]:
    truth = COCO(job.truth)
    evaluators = [COCOeval(truth, truth.load_res(path), job.task) for path in model_paths(job)]
    for evaluator in evaluators:
        evaluator.evaluate()
    return evaluators


def run(job: Job, baseline: COCOeval, model: COCOeval) -> Figures:
    deltas = compare(baseline, model, n_bootstrap=RESAMPLES)["deltas"]
    return job.name_figures(deltas[name] for name in STATS)
