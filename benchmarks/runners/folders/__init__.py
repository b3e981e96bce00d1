"""From a folder of labels, and predictions as a folder or as COCO JSON."""
