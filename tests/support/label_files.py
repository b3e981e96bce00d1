"""One small scene, and its files in every format."""

import json
from typing import NamedTuple

import numpy as np
from PIL import Image

# Powers of two, so that normalising loses nothing and every format holds the very same boxes.
SIZES = {"a.b": (512, 256), "street 2": (256, 512), "улица": (256, 256), "empty": (128, 128)}
NAMES = ["cat", "traffic light", "zone 3"]


class Box(NamedTuple):
    image: str
    label: int
    x: int
    y: int
    w: int
    h: int
    score: float = 1.0

    @property
    def name(self):
        return NAMES[self.label]

    def numbers(self, layout, normalised=False):
        x, y, w, h = self.x, self.y, self.w, self.h
        numbers = {
            "xyxy": [x, y, x + w, y + h],
            "xywh": [x, y, w, h],
            "cxcywh": [x + w / 2, y + h / 2, w, h],
            "corners": [x, y, x + w, y, x + w, y + h, x, y + h],
        }[layout]
        scale = SIZES[self.image] if normalised else (1, 1)
        return [number / scale[at % 2] for at, number in enumerate(numbers)]

    def text(self, layout, normalised=False):
        return " ".join(map(str, self.numbers(layout, normalised)))


def _scene():
    rng, labels, found = np.random.default_rng(0), [], []
    for image in list(SIZES)[:3]:
        for at in range(9):
            x, y, w, h = [*rng.integers(2, 150, 2).tolist(), *rng.integers(20, 100, 2).tolist()]
            labels.append(Box(image, at % 3, x, y, w, h))
            miss = rng.integers(-2, 7, 4).tolist()
            box = [sum(pair) for pair in zip((x, y, w, h), miss, strict=True)]
            found.append(Box(image, at % 3 if at else 1, *box, round(rng.uniform(0.01, 0.99), 4)))
    return labels, [*found, Box("empty", 0, 10, 10, 50, 50, 0.95)]


LABELS, FOUND = _scene()
PICTURE_SIZES = {f"{image}.jpg": size for image, size in SIZES.items()}


def coco_records(boxes):
    return [
        {
            "id": at + 1,
            "image_id": list(SIZES).index(box.image) + 1,
            "category_id": box.label + 1,
            "bbox": box.numbers("xywh"),
            "area": box.w * box.h,
            "iscrowd": 0,
            **({"score": box.score} if boxes is FOUND else {}),
        }
        for at, box in enumerate(boxes)
    ]


def coco_document(boxes=LABELS):
    return {
        "images": [
            {"id": at + 1, "file_name": name, "width": width, "height": height}
            for at, (name, (width, height)) in enumerate(PICTURE_SIZES.items())
        ],
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(NAMES)],
        "annotations": coco_records(boxes),
    }


def write(root, files):
    """Text, bytes, a picture's size, or anything else as JSON."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            Image.new("RGB", content).save(path)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_bytes(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )
    return root


def in_image(boxes, image):
    return [box for box in boxes if box.image == image]


def per_image(boxes, line, folder=""):
    return {
        f"{folder}{image}.txt": "".join(f"{line(box)}\n" for box in in_image(boxes, image))
        for image in SIZES
    }


def per_class(line, prefix):
    return {
        f"{prefix}{name}.txt": "".join(f"{line(box)}\n" for box in FOUND if box.name == name)
        for name in NAMES
    }


def yolo(folder="labels/val/", pictures="images/val/"):
    files = per_image(LABELS, lambda box: f"{box.label} {box.text('cxcywh', True)}", folder)
    del files[f"{folder}empty.txt"]
    files |= {pictures + name: size for name, size in PICTURE_SIZES.items()}
    return files | {"data.yaml": f"val: {pictures}\nnames: {NAMES}\n"}


def voc_object(name, xyxy, more=""):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), xyxy, strict=True)
    box = "".join(f"<{tag}>{number}</{tag}>" for tag, number in tags)
    return f"<object>{more}<name>{name}</name><bndbox>{box}</bndbox></object>\n"


def voc():
    return {
        f"Annotations/{image}.xml": f"<annotation><filename>{image}.jpg</filename>\n"
        f"<size><width>{width}</width><height>{height}</height></size>\n"
        + "".join(voc_object(box.name, box.numbers("xyxy")) for box in in_image(LABELS, image))
        + "</annotation>"
        for image, (width, height) in SIZES.items()
    }


def open_images(boxes):
    rows = ["ImageID,LabelName,XMin,YMin,XMax,YMax" + ",Score" * (boxes is FOUND)]
    for box in boxes:
        fields = [box.image, box.name, *box.numbers("xyxy", True), *[box.score] * (boxes is FOUND)]
        rows.append(",".join(map(str, fields)))
    return {"boxes.csv": "\n".join([*rows, "empty,,,,,\n"])}


def cvat():
    shape = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>\n'
    images = (
        f'<image name="{image}.jpg" width="{width}" height="{height}">\n'
        + "".join(shape.format(box.name, *box.numbers("xyxy")) for box in in_image(LABELS, image))
        + "</image>"
        for image, (width, height) in SIZES.items()
    )
    return {"annotations.xml": f"<annotations>{''.join(images)}</annotations>"}


def labelme():
    def shape(box):  # Drawn from the far corner.
        points = [[box.x + box.w, box.y + box.h], [box.x, box.y]]
        return {"label": box.name, "shape_type": "rectangle", "points": points}

    return {
        f"{image}.json": {
            "shapes": [shape(box) for box in in_image(LABELS, image)],
            "imagePath": f"..\\{image}.jpg",
            "imageWidth": width,
            "imageHeight": height,
        }
        for image, (width, height) in SIZES.items()
    }


def label_studio():
    def result(box):
        shares = (100 * share for share in box.numbers("xywh", True))
        value = dict(zip(("x", "y", "width", "height"), shares, strict=True))
        size = dict(zip(("original_width", "original_height"), SIZES[box.image], strict=True))
        return {**size, "value": {**value, "rectanglelabels": [box.name]}}

    tasks = [
        {
            "annotations": [{"result": [result(box) for box in in_image(LABELS, image)]}],
            "data": {"image": f"/data/upload/3/0a1b2c3d-{image.replace(' ', '%20')}.jpg"},
        }
        for image in SIZES
    ]
    return {"export.json": tasks}


def ultralytics_json(first=1, boxes=FOUND):
    records = [
        {
            "image_id": box.image,
            "category_id": box.label + first,
            "bbox": box.numbers("xywh"),
            "score": box.score,
        }
        for box in boxes
    ]
    return {"predictions.json": records}


LABEL_FORMATS = {
    "coco": {"instances.json": coco_document()},
    "yolo": yolo(),
    "voc": voc(),
    "text": per_image(LABELS, lambda box: f"{box.name} {box.text('xyxy')}"),
    "text-xywh": per_image(LABELS, lambda box: f"{box.name} {box.text('xywh')}"),
    "text-shares": per_image(LABELS, lambda box: f"{box.name} {box.text('xyxy', True)}"),
    "dota": per_image(LABELS, lambda box: f"{box.text('corners')} {box.name} 0", "labelTxt/"),
    "openimages": open_images(LABELS),
    "cvat": cvat(),
    "labelme": labelme(),
    "labelstudio": label_studio(),
}
PREDICTION_FORMATS = {
    "coco": {"results.json": coco_document(FOUND)},
    "save_txt": per_image(
        FOUND, lambda box: f"{box.label} {box.text('cxcywh', True)} {box.score}", "labels/"
    ),
    "text": per_image(FOUND, lambda box: f"{box.name} {box.score} {box.text('xyxy')}"),
    "text-xywh": per_image(FOUND, lambda box: f"{box.name} {box.text('xywh')} {box.score}"),
    "text-shares": per_image(FOUND, lambda box: f"{box.name} {box.score} {box.text('xywh', True)}"),
    "comp4": per_class(lambda box: f"{box.image} {box.score} {box.text('xyxy')}", "comp4_det_val_"),
    "task1": per_class(lambda box: f"{box.image} {box.score} {box.text('corners')}", "Task1_"),
    "openimages": open_images(FOUND),
}
