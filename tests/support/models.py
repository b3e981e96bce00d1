"""Labels with one object to an image, and models whose figures follow by arithmetic."""

from support.scenes import box, truth_of

SQUARE = [10, 10, 40, 40]


def single_objects(count, classes=("cat",)):
    """Image n holds one object, and the classes take turns."""
    objects = [box(n, n % len(classes) + 1, SQUARE) for n in range(count)]
    return truth_of(objects, range(count), classes)


def finding(truth, images, score=lambda image: 0.9):
    """Exact predictions for these images of `single_objects`, and no others."""
    labels = truth["annotations"]
    return [box(n, labels[n]["category_id"], SQUARE, score=score(n)) for n in images]
