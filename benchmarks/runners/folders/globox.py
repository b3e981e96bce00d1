"""globox. It computes a figure when asked, so it is spared the sizes and recalls."""

from pathlib import Path

from globox import AnnotationSet, COCOEvaluator

from benchmarks.job import Figures, Job


def run(job: Job) -> Figures:
    root = Path(job.truth)
    if (root / "Annotations").is_dir():
        truth = AnnotationSet.from_pascal_voc(root / "Annotations")
        found = AnnotationSet.from_coco_results(
            job.predictions,
            id_to_label=dict(enumerate((root / "labels.txt").read_text().split(), 1)),
            id_to_imageid=dict(enumerate(sorted(truth.image_ids), 1)),
        )
    else:
        truth, found = (
            AnnotationSet.from_yolo_v5(folder, image_folder=root / "images")
            for folder in (root / "labels", job.predictions)
        )
    evaluator = COCOEvaluator(ground_truths=truth, predictions=found)
    return {"mAP50-95": evaluator.ap(), "mAP50": evaluator.ap_50(), "mAP75": evaluator.ap_75()}
