"""Open Images' CSV files of boxes and image-level labels, and its tree of classes."""
