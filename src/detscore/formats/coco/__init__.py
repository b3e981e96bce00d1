"""COCO ground truth and results, from JSON or from memory."""
