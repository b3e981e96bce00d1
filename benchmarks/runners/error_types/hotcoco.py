"""hotcoco, from an evaluator that has matched."""

from hotcoco import COCO, COCOeval

from benchmarks.job import Figures, Job


def load(job: Job) -> tuple[object, ...]:
    truth = COCO(job.truth)
    evaluator = COCOeval(truth, truth.load_res(job.predictions), job.task)
    evaluator.evaluate()
    return (evaluator,)


def run(job: Job, evaluator) -> Figures:
    report = evaluator.tide_errors()
    gains = {name.lower(): gain for name, gain in report["delta_ap"].items()}
    return {"mAP50": report["ap_base"]} | gains
