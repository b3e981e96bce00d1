"""A short run of the simulation in benchmarks/coverage.py."""

import pytest


def test_intervals_cover_and_equal_models_pass_the_gate(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)
    from benchmarks.coverage import SETTINGS, simulate

    setting = SETTINGS["3-classes"]
    rates = simulate(setting.population(30_000), setting.images, trials=200, resamples=100)
    # Each of these has a standard error of 1.5 points.
    for figure in ("mAP50-95", "mAP50", "Difference"):
        assert rates[figure] == pytest.approx(0.95, abs=0.035)
    assert rates["Gate fails"] <= 0.05
    assert rates["Any class flagged"] <= 0.08


def test_intervals_cover_where_most_classes_are_rare(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)
    from benchmarks.coverage import SETTINGS, simulate

    population = SETTINGS["80-classes-100"].population(10_000, models=1)
    rates = simulate(population, 100, trials=100, resamples=40)
    assert min(rates["mAP50-95"], rates["mAP50"]) >= 0.9
    assert rates["Percentile method"] < 0.5
