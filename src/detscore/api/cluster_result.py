"""What `evaluate` returns from a cluster."""

from detscore.api.result import Result
from detscore.distributed.cluster_scores import ClusterScores


class ClusterResult(Result, ClusterScores):
    """Has the figures and the curves. What needs single predictions raises `InputError`."""
