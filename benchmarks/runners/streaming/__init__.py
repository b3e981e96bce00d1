"""Every update, in batches of 16 images, and then the full summary.

ultrafast-pycocotools is absent: its streaming class gives precision and recall, but no AP.
"""
