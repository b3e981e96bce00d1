"""Arrays, tensors and per-image dicts, as callers hand them over."""
