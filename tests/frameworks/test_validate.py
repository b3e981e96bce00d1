import json

import numpy as np
import pytest
import supervision as sv
import torch
from PIL import Image
from torchvision.models.detection import ssdlite320_mobilenet_v3_large
from torchvision.transforms.functional import to_tensor
from transformers import pipeline

from detscore import validate
from support.reference import assert_same_curves, assert_same_summary, pycocotools_eval

VOC_NAMES = {
    "airplane": "aeroplane",
    "couch": "sofa",
    "dining table": "diningtable",
    "motorcycle": "motorbike",
    "potted plant": "pottedplant",
    "tv": "tvmonitor",
}


@pytest.fixture(scope="module")
def voc(shared):
    folder = shared / "data/voc100-many-formats"
    return folder / "gts/coco_format_v1/instances_default.json", folder / "images"


def test_detr_scores_what_pycocotools_gives_for_the_saved_predictions(voc, tmp_path):
    (labels, images), saved = voc, tmp_path / "detr.json"
    detr = pipeline("object-detection", "facebook/detr-resnet-50", device="cpu")
    result = validate(detr, labels, images=images, rename=VOC_NAMES, save=saved)
    found = json.loads(saved.read_text())
    reference = pycocotools_eval(json.loads(labels.read_text()), found)
    print(
        f"detscore {result.map50_95!r}, pycocotools {float(reference.stats[0])!r}",
        result,
        *result.warnings,
        sep="\n",
    )
    assert_same_summary(result, reference.stats)
    assert min(each["score"] for each in found) < 0.01
    assert result.map50 > 0.8  # VOC's classes are among those that it was trained on.
    assert not any("has no class named" in each for each in result.warnings)


def yolo(kind):
    """Untrained, since no weights are fetched. Its scores lie between 0.001 and the usual 0.25."""
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO(f"yolov8n{kind}.yaml")
    for branch in model.model.model[-1].cv3:
        torch.nn.init.normal_(branch[-1].bias, -4, 0.1)
    model.overrides["max_det"] = 5
    return model


def labelled_by(folder, picture, rows, **settings):
    """A YOLO data set of one picture."""
    for name in ("images", "labels"):
        (folder / name).mkdir()
    picture.save(folder / "images/a.png")
    rows(folder / "labels/a.txt")
    (folder / "data.yaml").write_text(json.dumps({"val": "images", "nc": 80, **settings}))
    return folder / "data.yaml"


@pytest.fixture(scope="module")
def picture(voc):
    return Image.open(min(voc[1].glob("*.jpg"))).convert("RGB")


@pytest.mark.parametrize(
    ("kind", "task"), [("", "bbox"), ("-seg", "segm"), ("-pose", "keypoints"), ("-obb", "obb")]
)
def test_an_ultralytics_model_is_run_at_a_low_score(kind, task, picture, tmp_path):
    model = yolo(kind)
    if task == "segm":  # Every mask then fills its box.
        head = model.model.model[-1]
        torch.nn.init.constant_(head.proto.cv3.bn.bias, 1)
        for branch in head.cv4:
            torch.nn.init.constant_(branch[-1].bias, 1)
    assert not len(model(picture, verbose=False)[0])
    own = model(picture, conf=0.001, retina_masks=True, verbose=False)[0]
    if task == "keypoints":
        own.keypoints.data = torch.cat([own.keypoints.xy, torch.full((5, 17, 1), 2)], dim=2)
    settings = {"kpt_shape": [17, 3]} if task == "keypoints" else {}
    result = validate(model, labelled_by(tmp_path, picture, own.save_txt, **settings))
    assert (result.task, len(result.predictions)) == (task, 5)
    # The labels are the model's own output, as its library writes it.
    assert result.map50 == pytest.approx(1)


def test_supervision_and_torchvision_outputs(voc, tmp_path):
    labels, images = voc
    truth = json.loads(labels.read_text())
    ids = [each["id"] for each in truth["images"][:4]]
    names = {each["id"]: each["name"] for each in truth["categories"]}
    torch.manual_seed(0)
    ssd = ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=21).eval()

    def as_torchvision(pictures):
        assert not torch.is_grad_enabled()
        return ssd(list(map(to_tensor, pictures)))

    def as_supervision(pictures):
        return [
            sv.Detections(
                xyxy=each["boxes"].numpy(),
                confidence=each["scores"].numpy(),
                class_id=each["labels"].numpy() + 100,
                data={"class_name": np.array([names[key] for key in each["labels"].tolist()])},
            )
            for each in as_torchvision(pictures)
        ]

    saved = [tmp_path / "torchvision.json", tmp_path / "supervision.json"]
    for model, path in zip((as_torchvision, as_supervision), saved, strict=True):
        result = validate(model, labels, images=images, only_images=ids, save=path)
        found = json.loads(path.read_text())
        assert len(found) == 4 * ssd.detections_per_img
        assert_same_curves(result, pycocotools_eval(truth, found, imgIds=ids))
    assert saved[0].read_text() == saved[1].read_text()
    nothing = validate(lambda _: [sv.Detections.empty()], labels, images=images, batch_size=1)
    assert nothing.map50 == 0
