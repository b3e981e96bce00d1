"""mAP in Hugging Face's Trainer, batch by batch, for a tiny YOLOS with random first weights."""

from tempfile import TemporaryDirectory

import torch
from torchvision.ops import box_convert
from toy_detector import NAMES, SIDE, collate, squares
from transformers import (
    Trainer,
    TrainingArguments,
    YolosConfig,
    YolosForObjectDetection,
    YolosImageProcessor,
    set_seed,
)
from transformers.utils import ModelOutput

import detscore

processor = YolosImageProcessor()
evaluator = detscore.Evaluator(names=NAMES)


def compute_metrics(batch, compute_result):
    labels = batch.label_ids
    sizes = torch.stack([each["orig_size"] for each in labels])
    raw = ModelOutput(logits=batch.predictions[1], pred_boxes=batch.predictions[2])
    outputs = processor.post_process_object_detection(raw, threshold=0, target_sizes=sizes)
    # These models keep their labels as centres and sizes, in shares of the image.
    targets = [
        {
            "image_id": each["image_id"],
            "labels": each["class_labels"],
            "boxes": box_convert(each["boxes"], "cxcywh", "xyxy") * size.flip(0).repeat(2),
        }
        for each, size in zip(labels, sizes, strict=True)
    ]
    evaluator.update(targets, outputs)
    if not compute_result:
        return {}
    figures = evaluator.compute().as_dict()
    evaluator.reset()
    return figures


def as_processed(samples):
    """What an image processor makes of a batch."""
    images, targets = collate(samples)
    labels = [
        {
            "image_id": torch.tensor([each["image_id"]]),
            "orig_size": torch.tensor([SIDE, SIDE]),
            "class_labels": each["labels"],
            "boxes": box_convert(each["boxes"], "xyxy", "cxcywh") / SIDE,
        }
        for each in targets
    ]
    return {"pixel_values": images, "labels": labels}


set_seed(0)
config = YolosConfig(
    image_size=[SIDE, SIDE],
    patch_size=8,
    hidden_size=48,
    intermediate_size=96,
    num_hidden_layers=2,
    num_detection_tokens=2,
    num_labels=len(NAMES),
)
with TemporaryDirectory() as folder:
    trainer = Trainer(
        YolosForObjectDetection(config),
        TrainingArguments(
            folder,
            learning_rate=2e-3,
            num_train_epochs=8,
            batch_eval_metrics=True,
            remove_unused_columns=False,
            report_to="none",
        ),
        data_collator=as_processed,
        train_dataset=squares(512, seed=0),
        eval_dataset=squares(100, seed=1),
        compute_metrics=compute_metrics,
    )
    trainer.train()
    print(f"mAP50-95 {trainer.evaluate()['eval_mAP50-95']:.3f}")
