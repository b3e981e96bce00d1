"""A seeded, healthy detector with its labels, for tests to plant faults in."""

import numpy as np

from support.scenes import box, truth_of

NAMES = ("cat", "dog", "fox", "owl")
CELL, COLUMNS, ROWS = 200, 4, 3


def healthy(seed=0, *, images=150, jitter=0.015, shares=(0.25,) * 4):
    """It finds 98% of the objects, tightly and with high scores, and its false alarms score low."""
    rng = np.random.default_rng(seed)
    objects, found = [], []
    for image in range(1, images + 1):
        for rank, cell in enumerate(rng.permutation(COLUMNS * ROWS)[:9].tolist()):
            size = np.exp(rng.uniform(np.log(18), np.log(130))) * rng.uniform(0.8, 1.2, 2)
            corner = np.multiply(divmod(cell, ROWS), CELL) + rng.uniform(15, 30, 2)
            label, bbox = int(rng.choice(len(NAMES), p=shares)) + 1, np.append(corner, size)
            seen = (bbox + np.tile(size, 2) * rng.normal(0, jitter, 4)).tolist()
            if rank >= 6:
                found.append(box(image, label, seen, score=rng.uniform(0.001, 0.3)))
                continue
            objects.append(box(image, label, bbox.tolist()))
            if rng.random() < 0.98:
                found.append(box(image, label, seen, score=rng.uniform(0.55, 0.99)))
    truth = truth_of(objects, range(1, images + 1), NAMES)
    for image in truth["images"]:
        image.update(width=CELL * COLUMNS, height=CELL * ROWS)
    return truth, found


def grown(bbox, factor):
    x, y, width, height = bbox
    margin = (factor - 1) / 2
    return [x - margin * width, y - margin * height, width * factor, height * factor]
