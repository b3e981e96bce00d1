"""Suspect labels as JSON records, as CSV for a spreadsheet, and as COCO for a labelling tool."""

import csv
import io
import json
from math import isnan
from typing import Any

from detscore.analysis.diagnosis.label_audit import Audit, Suspect
from detscore.formats.disk.spreadsheet import inert
from detscore.formats.joining.keys import whole_ids

BOX_COLUMNS = ("x", "y", "width", "height")
JSON_KEYS = [name.replace("class_name", "class") for name in Suspect._fields]


def suspect_json(suspect: Suspect) -> dict[str, Any]:
    return dict(zip(JSON_KEYS, suspect, strict=True))


def suspects_csv(audit: Audit) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    header = "kind", "image", "file_name", "source", "class", "suggested_class", "score"
    writer.writerow([*header, *BOX_COLUMNS, *(f"suggested_{name}" for name in BOX_COLUMNS)])
    for suspect in audit:
        record = suspect_json(suspect)
        boxes = [*suspect.box, *(suspect.suggested_box or ())]
        blanks = [None] * (2 * len(BOX_COLUMNS) - len(boxes))
        writer.writerow(map(inert, [*(record[name] for name in header), *boxes, *blanks]))
    return text.getvalue()


def suspects_coco(audit: Audit) -> str:
    """An annotation for each suspect, numbered by rank, with the details as CVAT's `attributes`."""
    images, classes = audit.truth.images, audit.truth.classes
    image_ids = dict(zip(images.keys, whole_ids(images.keys), strict=True))
    class_ids = dict(zip(classes.names, whole_ids(classes.ids), strict=True))
    annotations = [
        {
            "id": rank,
            "image_id": image_ids[suspect.image],
            "category_id": class_ids[suspect.class_name],
            "bbox": suspect.box,
            "area": suspect.box[2] * suspect.box[3],
            "iscrowd": 0,
            "attributes": {
                name: value
                for name in ("kind", "suggested_class", "score", "source")
                if (value := getattr(suspect, name)) is not None
            },
        }
        for rank, suspect in enumerate(audit, 1)
    ]
    used = {annotation["image_id"] for annotation in annotations}
    listing = zip(image_ids.items(), images.file_names, images.sizes.tolist(), strict=True)
    document = {
        "info": {"description": "Suspect labels, found by detscore"},
        "images": [
            {"id": number, "file_name": name or str(key)}
            | ({} if isnan(width + height) else {"width": round(width), "height": round(height)})
            for (key, number), name, (width, height) in listing
            if number in used
        ],
        "categories": [{"id": number, "name": name} for name, number in class_ids.items()],
        "annotations": annotations,
    }
    return json.dumps(document)
