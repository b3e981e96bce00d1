"""Checks the intervals and the gate by simulation: `python -m benchmarks.coverage`.

Validation sets are drawn from a population whose figures are known. A sound 95% interval holds
the population's figure in about 95% of them.
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.data.shapes import Shape
from benchmarks.population import Population
from detscore import PROTOCOLS
from detscore.analysis.statistics.bootstrap import RESAMPLES, Resampling, bootstrap
from detscore.analysis.statistics.comparison import PairedScores
from detscore.api.evaluation import read_inputs

POPULATION_IMAGES = 100_000


class Setting(NamedTuple):
    images: int
    classes: int
    objects_per_image: float

    def population(self, images: int = POPULATION_IMAGES, models: int = 3) -> Population:
        objects, predictions = images * self.objects_per_image, 2.5 * self.objects_per_image
        shape = Shape("population", images, self.classes, int(objects), int(predictions), seed=7)
        return Population.generated(shape, models)


SETTINGS = {
    "1-class": Setting(300, 1, 3),
    "3-classes": Setting(300, 3, 3),
    "10-classes": Setting(300, 10, 7.4),
    "20-classes": Setting(300, 20, 7.4),
    "80-classes": Setting(300, 80, 7.4),
    "80-classes-100": Setting(100, 80, 7.4),
    "80-classes-2000": Setting(2000, 80, 7.4),
    "3-classes-100": Setting(100, 3, 3),
    "3-classes-50": Setting(50, 3, 3),
    "3-classes-20": Setting(20, 3, 3),
}


def simulate(population: Population, images: int, trials: int, resamples: int) -> dict[str, float]:
    """How often each thing happened. The first two models are taken to be equally good."""
    rng, happened = np.random.default_rng(11), defaultdict(list)
    true = [whole.metrics for whole in population.whole]
    primary = population.whole[0].primary
    for trial in range(trials):
        models, resampling = population.sample(images, rng), Resampling(resamples, trial)
        paired = PairedScores({str(at): each for at, each in enumerate(models)}, resampling)
        for metric in dict.fromkeys([primary, "mAP50"]):
            low, high = paired.intervals["0"][metric]
            happened[metric].append(low <= true[0][metric] <= high)
        drawn = bootstrap(models[0], resampling).metrics.chosen([primary]).resampled
        low, high = np.quantile(drawn, [0.025, 0.975])
        happened["Percentile method"].append(low <= true[0][primary] <= high)
        if not paired.challengers:
            continue
        low, high = paired.headlines[-1].interval
        happened["Difference"].append(low <= true[-1][primary] - true[0][primary] <= high)
        happened["Gate fails"].append(paired.headlines[0].is_worse())
        alarms = (each.significant for each in paired.per_class if each.model == "1")
        happened["Any class flagged"].append(any(alarms))
    return {name: float(np.mean(outcomes)) for name, outcomes in happened.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=", ".join(SETTINGS))
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--resamples", type=int, default=RESAMPLES)
    parser.add_argument(
        "--files", nargs=2, metavar=("GT", "PRED"), help="draw 300 of these images instead"
    )
    parser.add_argument("--protocol", default="coco", choices=PROTOCOLS, help="for --files")
    options = parser.parse_args()
    if unknown := set(options.settings) - set(SETTINGS):
        parser.error(f"no setting is named {min(unknown)}")

    def report(name: str, population: Population, images: int) -> None:
        rates = simulate(population, images, options.trials, options.resamples)
        print(f"{name}:", ", ".join(f"{what} {rate:.1%}" for what, rate in rates.items()))

    if options.files:
        tables = read_inputs(*options.files, {"task": "bbox"})
        report(options.files[1], Population(*tables, protocol=options.protocol), 300)
    for name in options.settings or (() if options.files else SETTINGS):
        report(name, SETTINGS[name].population(), SETTINGS[name].images)


if __name__ == "__main__":
    main()
