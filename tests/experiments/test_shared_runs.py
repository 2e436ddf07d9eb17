"""A run that is shared between configurations is the one that each would have made."""

from msgspec.structs import replace

from simnas import load_benchmark
from simnas.experiments import fanout
from simnas.experiments.configurations import configure
from simnas.experiments.contenders import Contender
from simnas.experiments.plan import Experiment
from simnas.experiments.runner import run_search
from simnas.experiments.shared_runs import families
from simnas.experiments.studies.paper import grid
from simnas.search.budget import Budget
from simnas.spaces import get_space

BUDGET = Budget(seconds=80_000.0)


def test_only_configurations_that_differ_in_n_min_alone_are_a_family():
    configurations = [*reversed(grid("suals-rg")), *grid("suade-rg"), *grid("suals-wa")]
    configurations.append(configure("suals-rg", delta=0.3, n_min=22, initial=3))
    found = families(map(Contender.named, configurations), get_space("101"), BUDGET)
    members = [contender.configuration for family in found for contender in family]
    assert sorted(members, key=str) == sorted(configurations, key=str)
    assert max(map(len, found)) == 5
    for family in found:
        settings = [vars(contender.configuration.settings("101")) for contender in family]
        assert [own["n_min"] for own in settings] == sorted({own["n_min"] for own in settings})
        assert all(own | {"n_min": 0} == settings[0] | {"n_min": 0} for own in settings)
        assert len({contender.configuration.is_followed for contender in family}) == 1


def test_a_family_gives_each_member_its_own_runs_and_makes_fewer(builtin, monkeypatch):
    benchmark, seeds = load_benchmark("101"), range(12)
    configurations = [configure("suals-rg", delta=0.7, n_min=count) for count in (20, 30, 40)]
    (family,) = families(map(Contender.named, configurations), benchmark.space, BUDGET)
    experiment = Experiment.of("101", "101", benchmark, BUDGET, "queries", None)
    run_searches, made = fanout.run_searches, []

    def counting(benchmark, contender, budget, seeds, encoder):
        made.extend(seeds)
        return run_searches(benchmark, contender, budget, seeds, encoder)

    monkeypatch.setattr(fanout, "run_searches", counting)
    batches = fanout.run_seeds(benchmark, fanout.Task(experiment, family, seeds))

    def untimed(runs):
        return [repr(replace(run, cpu_seconds=0)) for run in runs]

    for batch, configuration in zip(batches, configurations, strict=True):
        alone = [run_search(benchmark, configuration, BUDGET, seed) for seed in seeds]
        assert (batch.configuration, untimed(batch.runs)) == (configuration, untimed(alone))
    assert len(seeds) < len(made) < 3 * len(seeds)
