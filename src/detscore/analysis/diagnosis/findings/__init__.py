"""What stands out in a diagnosis, in plain words. Each check is silent for a healthy model."""

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.findings import inputs, labels, model
from detscore.analysis.diagnosis.findings.finding import Finding

__all__ = ["Finding", "find"]

# A finding on the left explains those on the right, which are then left out.
SYMPTOMS = {
    "swapped_classes": ("class_confusion", "wrong_class_labels"),
    "missing_labels": ("false_alarms",),
    "cap": ("missed_objects",),
}
# Each of these may be most of what another finding shows, and then goes ahead of it.
PART_OF = {"label_bias": "loose_localisation", "small_objects": "missed_objects"}


def find(answers: Answers) -> list[Finding]:
    # Any other finding would be a mere symptom of these.
    if blocking := list(inputs.nothing_to_diagnose(answers)):
        return blocking
    checks = (
        inputs.cut_predictions,
        inputs.cutting_cap,
        labels.label_bias,
        labels.duplicate_labels,
        labels.contradicted_labels,
        model.loose_localisation,
        model.small_objects,
        labels.class_imbalance,
        model.costly_errors,
        inputs.swapped_classes,
        model.weak_slices,
        labels.few_objects,
    )
    findings = [finding for check in checks for finding in check(answers)]
    explained = {symptom for finding in findings for symptom in SYMPTOMS.get(finding.code, ())}
    weights = {finding.code: finding.weight for finding in findings}

    def weighed(finding: Finding) -> Finding:
        own, whole = finding.weight, weights.get(PART_OF.get(finding.code, ""), 0)
        return finding._replace(weight=float(max(own, whole) if own >= whole / 2 else own))

    kept = (weighed(finding) for finding in findings if finding.code not in explained)
    return sorted(kept, key=lambda finding: -finding.weight)
