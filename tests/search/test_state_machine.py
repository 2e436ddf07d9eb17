"""Random asks, reports, kills and resumes, beside a plain model of what the trials should be."""

import random
import shutil
from dataclasses import dataclass, field

import pytest

from simnas import Exhausted, Search, Waiting, read_journal

SPACE = {"a": list(range(30)), "b": list(range(30))}
STEPS = 5


@dataclass
class Model:
    cell: str
    seed: int
    holder: Search | None
    state: str = "pending"
    value: float | None = None
    curve: dict = field(default_factory=dict)
    attempts: int = 1
    deaths: int = 0
    furthest: int = -1


class Machine:
    def __init__(self, folder, seed, algorithm, workers):
        self.rng, self.path = random.Random(seed), folder / "run.jsonl"
        self.options = {"direction": "maximize", "steps": STEPS, "stopper": "median"}
        self.options |= {"algorithm": algorithm, "journal": self.path, "shared": workers > 1}
        self.searches = [Search(SPACE, **self.options) for _ in range(workers)]
        self.model, self.held = {}, {}

    def ask(self, search):
        free = sorted(n for n, m in self.model.items() if m.state == "pending" and not m.holder)
        while free and self.model[free[0]].deaths >= 3:
            self.model[free.pop(0)].state = "failed"
        try:
            trial = search.ask()
        except (Waiting, Exhausted):
            assert not free
            return
        if free:
            assert trial.number == free[0]
            self.model[trial.number].attempts += 1
            self.model[trial.number].holder = search
        else:
            assert trial.number == len(self.model)
            assert str(trial.cell) not in {model.cell for model in self.model.values()}
            self.model[trial.number] = Model(str(trial.cell), trial.seed, search)
        assert trial.step == 0
        self.held[trial.number] = trial

    def pick(self, search):
        numbers = [n for n, m in self.model.items() if m.holder is search]
        number = self.rng.choice(numbers) if numbers else None
        return self.held.get(number), self.model.get(number)

    def report(self, search):
        trial, model = self.pick(search)
        if trial and trial.step < STEPS:
            step, value = trial.step + 1, self.rng.random()
            model.curve = {at: old for at, old in model.curve.items() if at < step} | {step: value}
            if step > model.furthest:
                model.furthest, model.deaths = step, 0
            if search.report(trial, step, value):
                model.state, model.holder = "stopped", None

    def tell(self, search):
        trial, model = self.pick(search)
        if trial:
            model.state, model.value, model.holder = "complete", self.rng.random(), None
            search.tell(trial, model.value)

    def fail(self, search):
        trial, model = self.pick(search)
        if trial:
            model.state, model.holder = "failed", None
            search.fail(trial)

    def retry(self, search):
        failed = [n for n, model in self.model.items() if model.state == "failed"]
        assert [trial.number for trial in search.retry_failed()] == failed
        for number in failed:
            model = self.model[number]
            model.state, model.curve, model.deaths, model.furthest = "pending", {}, 0, -1

    def leave(self, search, is_killed=False):
        leases = self.path.with_name("run.jsonl.sharers")
        before = set(leases.glob("*.joined"))
        search.close()
        if is_killed:  # A kill leaves the worker's record, and maybe half a line.
            leases.mkdir(exist_ok=True)
            (before - set(leases.glob("*.joined"))).pop().touch()
            with self.path.open("a") as file:
                file.write('{"event":"tell","trial":0,"va'[: self.rng.randrange(30)])
        for model in self.model.values():
            if model.holder is search:
                model.holder, model.deaths = None, model.deaths + is_killed
        self.searches[self.searches.index(search)] = Search(SPACE, **self.options)

    def kill(self, search):
        self.leave(search, is_killed=True)

    def check(self, view):
        trials = sorted(view.trials + view.pending, key=lambda trial: trial.number)
        assert [
            (t.number, str(t.cell), t.seed, t.state, t.value, t.curve, len(t.attempts))
            for t in trials
        ] == [
            (n, m.cell, m.seed, m.state, m.value, list(m.curve.items()), m.attempts)
            for n, m in self.model.items()
        ]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(("seed", "algorithm"), [*enumerate(["rs", "re", "ls", "suals-wa"])])
def test_every_view_of_a_search_equals_the_model(seed, algorithm, workers, tmp_path):
    machine = Machine(tmp_path, seed, algorithm, workers)
    weights = {
        "ask": 6,
        "report": 12,
        "tell": 2,
        "fail": 0.5,
        "retry": 0.2,
        "leave": 0.5,
        "kill": 2,
    }
    for action in machine.rng.choices(list(weights), list(weights.values()), k=300):
        getattr(machine, action)(machine.rng.choice(machine.searches))
        machine.check(machine.rng.choice(machine.searches))
    machine.check(read_journal(shutil.copy(machine.path, tmp_path / "copy.jsonl")))
    assert {"complete", "stopped"} <= {model.state for model in machine.model.values()}
    assert max(model.attempts for model in machine.model.values()) >= 3
