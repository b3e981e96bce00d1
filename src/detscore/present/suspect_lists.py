"""What the terminal's and the page's short lists of suspect labels share."""

import numpy as np

from detscore.analysis.diagnosis.label_audit import KINDS, Audit, Suspect


def strongest_of_each_kind(audit: Audit, most: int) -> list[int]:
    """Their ranks, in order."""
    ranks = (np.flatnonzero(audit.kind == kind)[:most] for kind in range(len(KINDS)))
    return sorted(rank for of_kind in ranks for rank in of_kind.tolist())


def box_text(audit: Audit, suspect: Suspect) -> str:
    places = 3 if audit.truth.normalised else 0
    return " ".join(f"{value:.{places}f}" for value in suspect.box)
