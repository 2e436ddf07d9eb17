"""What holds in every executor. The trainings are local functions, so that they travel by value."""

import errno
import math
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from simnas import InputError, current_trial, read_journal
from simnas.algorithms.stoppers import Stopper
from simnas.search.executors.choice import choose_executor
from simnas.search.executors.training import Task
from simnas.search.results.reading import Naming
from tests.search.executors.kinds import (
    KINDS,
    PYTHON_KINDS,
    is_gone,
    new_search,
    objective_of,
    posix_only,
    script_executor,
    wait_until,
    with_repository,
)

every_kind = pytest.mark.parametrize("kind", KINDS)
python_kinds = pytest.mark.parametrize("kind", PYTHON_KINDS)
alone_and_shared = pytest.mark.parametrize("shared", [False, True], ids=["alone", "shared"])


class StopsAtStepThree(Stopper):
    def should_stop(self, cell, step):
        return step >= 3


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run" / "journal.jsonl"


def states(search):
    return [trial.state for trial in search.trials]


@every_kind
@alone_and_shared
def test_a_stopped_training_really_ends(kind, run, journal, shared):
    def train(trial):
        while not trial.report(trial.step + 1, trial.cell["x"] + 1 / (trial.step + 1)):
            time.sleep(0.01)

    with new_search(stopper=StopsAtStepThree(), journal=journal, shared=shared) as search:
        run(search, train, 3, jobs=2)
    assert states(search) == ["stopped"] * 3
    if kind in ("processes", "script"):
        assert {trial.worker[-8:] for trial in search.trials} == {"worker 1", "worker 2"}
    for trial in search.trials:
        assert trial.curve == [(step, trial.cell["x"] + 1 / step) for step in (1, 2, 3)]


@every_kind
def test_a_training_knows_its_trial_and_stores_only_what_it_reports(run, journal):
    def train(trial):
        steps = [trial.step]
        trial.report(1, {"loss": 2, "size": 7})
        trial.report(2, {"loss": 1})
        (trial.folder / "facts").write_text(f"{trial.number} {trial.seed} {[*steps, trial.step]}")
        return 0.5

    with new_search(stopper=None, journal=journal) as search:
        run(search, train, 2)
    for trial in search.trials:
        assert (trial.folder / "facts").read_text() == f"{trial.number} {trial.seed} [0, 2]"
        assert [each.metrics for each in trial.observations] == [
            {"loss": 2, "size": 7},
            {"loss": 1},
        ]
        assert trial.metrics == {"loss": 0.5, "size": 7}


@python_kinds
def test_a_thread_of_the_objective_reports_to_its_own_trial(kind, run, tmp_path):
    together = 1 if kind == "inline" else 2

    def train(trial):
        def meet(occasion):
            (tmp_path / f"{trial.number}.{occasion}").touch()
            while len(list(tmp_path.glob(f"*.{occasion}"))) < together:
                time.sleep(0.01)

        meet("before")
        with ThreadPoolExecutor(1) as thread:
            # Where a process trains several trials, a thread has to be handed its own.
            own = (lambda: trial) if kind in ("threads", "dask") else current_trial
            thread.submit(lambda: own().report(1, trial.number)).result()
        meet("after")
        return 1

    search = new_search(stopper=None)
    run(search, train, 2, jobs=2)
    assert [trial.curve for trial in search.trials] == [[(1, 0)], [(1, 1)]]


@every_kind
@alone_and_shared
def test_a_full_disk_leaves_the_trial_pending(run, journal, shared, tmp_path):
    def train(trial):
        if not (tmp_path / "room").exists():
            (tmp_path / "room").touch()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return 1

    with new_search(journal=journal, shared=shared) as search:
        with pytest.raises(InputError, match="Make room on the disk"):
            run(search, train, 1)
        assert (search.trials, len(search.pending)) == ([], 1)
        run(search, train, 1)
    assert states(search) == ["complete"]


@every_kind
@alone_and_shared
def test_a_limit_that_needs_no_training_holds_for_every_start(run, journal, shared, tmp_path):
    def train(trial):
        (tmp_path / f"{trial.cell['x']}.trained").touch()
        return 1

    options = {"space": {"x": list(range(8))}, "metrics": {"size": lambda cell: cell["x"]}}
    with new_search(journal=journal, **options) as search:
        failed, resumed = [search.ask() for _ in range(2)], [search.ask() for _ in range(2)]
        for trial in failed:
            search.fail(trial)
        search.retry_failed()
    with new_search(journal=journal, shared=shared, **options) as search:
        held = [search.ask() for _ in range(6)]
        taken_over = held[4:]
        # A kill leaves the files as they are at this moment, with no locks.
        shutil.copytree(
            journal.parent, tmp_path / "killed", ignore=shutil.ignore_patterns("*.lock")
        )
    new = set(range(8)) - {trial.cell["x"] for trial in held}
    # Of each two cells that start in the same way, the limit lets one through.
    allowed = {pair[0].cell["x"] for pair in (failed, resumed, taken_over)} | {min(new)}
    options["metrics"] = {"excess": lambda cell: int(cell["x"] not in allowed)}
    for path in (journal, tmp_path / "killed" / journal.name):
        with new_search(
            journal=path, shared=shared, limits={"excess": (None, 0)}, **options
        ) as search:
            run(search, train, 8)
        trained = list(tmp_path.glob("*.trained"))
        assert {int(each.stem) for each in trained} == allowed
        for each in trained:
            each.unlink()


@posix_only
@every_kind
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_no_process_outlives_its_trial_and_no_other_is_killed(run, tmp_path):
    launcher = (
        "import os, subprocess\n"
        "rank = subprocess.Popen(['sleep', '600'], start_new_session=True, stdout=-3)\n"
        "print(rank.pid, flush=True); os._exit(1)"
    )

    def train(trial):
        if trial.number == 0:
            rank = subprocess.run([sys.executable, "-c", launcher], stdout=subprocess.PIPE).stdout
            child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
            (tmp_path / "pids").write_text(f"{int(rank)} {child.pid}")
            return 0
        living = 0
        for pid in (tmp_path / "pids").read_text().split():
            with suppress(psutil.NoSuchProcess):
                living += psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        return living

    search = new_search()
    with subprocess.Popen(["sleep", "600"]) as bystander:
        run(search, train, 2)
        was_spared = bystander.poll() is None
        bystander.kill()
    assert ([trial.value for trial in search.trials], was_spared) == ([0, 0], True)


@posix_only
@pytest.mark.parametrize("kind", ["threads", "dask"])
def test_a_trial_spares_the_processes_of_another_in_the_same_process(run, tmp_path):
    def train(trial):
        def wait_for(name):
            while not (tmp_path / name).exists():
                time.sleep(0.01)

        (tmp_path / str(trial.number)).touch()
        if trial.number == 0:
            wait_for("1")
            orphan = subprocess.check_output("sleep 600 >&- & echo $!", shell=True)
            (tmp_path / "orphan").write_bytes(orphan)
            wait_for("2")
            return psutil.Process(int(orphan)).status() == psutil.STATUS_ZOMBIE
        wait_for("orphan")
        return 0

    search = new_search()
    run(search, train, 3, jobs=2)
    assert [trial.value for trial in search.trials] == [0, 0, 0]
    assert is_gone(int((tmp_path / "orphan").read_text()))


@posix_only
@python_kinds
def test_a_service_that_the_first_trial_starts_serves_the_later_ones(run):
    services = {}

    def train(trial):
        service = services.get(threading.get_ident())
        if service is None:
            service = subprocess.Popen(["cat"], stdin=-1, stdout=-1, bufsize=0)
            services[threading.get_ident()] = service
        subprocess.run(["true"], check=True)  # A child that ends has the trial look for orphans.
        service.stdin.write(b"1")
        assert service.stdout.read(1) == b"1"
        return service.pid

    search = new_search()
    run(search, train, 5)
    for service in services.values():
        service.communicate()
    assert states(search) == ["complete"] * 5
    assert len({trial.value for trial in search.trials}) <= 2


@python_kinds
def test_a_model_is_freed_before_the_next_trial(run):
    models = []

    class Model:
        def __float__(self):
            return 0.0

    def train(trial):
        living = sum(model() is not None for model in models)
        model = Model()
        model.hook = model
        models.append(weakref.ref(model))
        model.garbage = [[] for _ in range(30_000 * (trial.number % 2))]  # This ages the model.
        trial.report(1, model)  # A loss holds its model as well.
        return living

    search = new_search(stopper=None)
    run(search, train, 5)
    assert [trial.value for trial in search.trials] == [0] * 5


@pytest.fixture
def bare_executor(kind, executor_of, tmp_path):
    def make(train):
        if kind == "script":
            return script_executor(train, tmp_path)
        task = Task(objective_of(train), Naming(("loss",)))
        timeout = math.inf if kind == "processes" else None
        return choose_executor(task, 1, timeout, None, executor_of(kind))

    return make


@every_kind
def test_halting_ends_a_training_without_a_result(bare_executor):
    def train(trial):
        while not trial.report(trial.step + 1, 1):
            time.sleep(0.01)
        return 1

    trial, endings = new_search().ask(), []
    with closing(bare_executor(train)) as executor:
        executor.start(trial, lambda *_: True)
        while not endings:
            endings += executor.collect(0.1)
    ((ended, ending),) = endings
    assert (ended, ending.outcome.value, ending.outcome.error) == (trial, None, None)
    assert not ending.got_sigterm


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "inline"])
def test_closing_ends_the_trainings(bare_executor, tmp_path):
    def train(trial):
        (tmp_path / "pid").write_text(str(os.getpid()))
        while not trial.report(trial.step + 1, 1):
            time.sleep(0.01)
        (tmp_path / "left").touch()

    steps = []
    with closing(bare_executor(train)) as executor:
        executor.start(new_search().ask(), lambda step, *_: steps.append(step) or False)
        while not steps:
            assert not list(executor.collect(0.1))
    wait_until(lambda: (tmp_path / "left").exists() or is_gone(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize("kind", ["processes", "pool", "dask", "script"])
def test_the_time_in_which_the_search_is_busy_is_not_the_trials(kind, bare_executor):
    def train(trial):
        trial.report(1, 1)
        return 1

    endings, busy_seconds = [], 1.5
    with closing(bare_executor(train)) as executor:
        executor.start(new_search().ask(), lambda *_: time.sleep(busy_seconds) or False)
        while not endings:
            endings += executor.collect(0.1)
    ((_, ending),) = endings
    assert ending.outcome.seconds < busy_seconds


@posix_only
@pytest.mark.parametrize(("kind", "steps"), [("processes", 0), ("script", 500)])
def test_one_collection_gives_a_result_that_is_in(kind, steps, bare_executor, tmp_path):
    """After Ctrl-C the loop collects only once, however long it has been busy."""

    def train(trial):
        for step in range(1, steps + 1):
            trial.report(step, 2)
        (tmp_path / f"{trial.number}.{os.getpid()}.pid").touch()
        return 1

    search = new_search()
    with closing(bare_executor(train)) as executor:
        executor.start(search.ask(), lambda *_: False)
        while not list(executor.collect(0.1)):  # A worker loads only while it is attended to.
            pass
        executor.start(search.ask(), lambda *_: False)
        wait_until(lambda: any(tmp_path.glob("1.*.pid")))
        pid = int(next(tmp_path.glob("1.*.pid")).name.split(".")[1])
        if kind == "script":
            wait_until(lambda: all(each.is_over.is_set() for each in executor._processes()))
        else:
            time.sleep(0.5)
            wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_SLEEPING)
        assert [ending.outcome.value for _, ending in executor.collect(0)] == [1]


PREEMPTED = """
import signal, subprocess, sys, threading, time
from pathlib import Path

kind, manner = sys.argv[1:]

def train(trial):
    trial.report(1, 1)
    if manner == "has a handler":
        caught = []
        signal.signal(signal.SIGTERM, lambda *_: caught.append(1))
        Path("training").touch()
        while not caught:
            time.sleep(0.01)
    else:
        subprocess.run(["sh", "-c", "touch training; exec sleep 600"])
    return 1

if __name__ == "__main__":
    from tests.search.executors.kinds import new_search, run_in, users_executor
    with new_search(steps=9, journal="journal.jsonl") as search, users_executor(kind) as executor:
        run_in(kind, executor, Path(), search, train, 1)
"""


@posix_only
@pytest.mark.parametrize(
    ("kind", "manner", "order"),
    [
        *[(kind, "has a child", "from the leaves") for kind in KINDS],
        *[(kind, "has a handler", "from the leaves") for kind in ("inline", "processes", "script")],
        *[(kind, "has a handler", "from the root") for kind in ("processes", "script")],
    ],
)
def test_a_schedulers_sigterm_leaves_the_trial_pending(kind, manner, order, tmp_path):
    (tmp_path / "job.py").write_text(PREEMPTED)
    command = [sys.executable, "job.py", kind, manner]
    job = psutil.Popen(command, cwd=tmp_path, env=with_repository(), stderr=subprocess.DEVNULL)
    members = [job]
    try:
        wait_until(lambda: (tmp_path / "training").exists() or job.poll() is not None)
        members += job.children(recursive=True)
        members.sort(key=lambda each: len(each.parents()), reverse=order == "from the leaves")
        for member in members:
            with suppress(psutil.Error):
                member.send_signal(signal.SIGTERM)
            time.sleep(1 / len(members))
        wait_until(lambda: all(is_gone(member.pid) for member in members))
        job.wait()
    finally:
        for member in members:
            with suppress(psutil.Error):
                member.kill()
    assert not [each for each in read_journal(tmp_path).trials if each.state != "pending"]
    with new_search(steps=9, journal=tmp_path / "journal.jsonl") as search:
        trial = search.ask()
    assert (trial.number, trial.deaths, len(trial.attempts)) == (0, 0, 2)


@every_kind
def test_a_training_that_ends_early_by_its_own_choice_is_complete(run):
    def train(trial):
        trial.report(1, 2)
        subprocess.run([sys.executable, "-S", "-c", ""], check=True)
        return 1

    search = new_search(steps=9)
    run(search, train, 1)
    assert [trial.value for trial in search.trials] == [1]


OWN_DEFINITIONS = """
import pickle, sys
from dataclasses import dataclass
from simnas import current_trial

@dataclass
class Model:
    activation: object

def relu(x): return max(x, 0)
def leaky(x): return max(x, x / 10)
def unnamed(x): return x
SMALL, LARGE = {"width": 1}, {"width": 2}

def train(cell):
    (current_trial().folder / "model").write_bytes(pickle.dumps(Model(cell["activation"])))
    return (cell["activation"] is relu) + 2 * (cell["size"] is SMALL)

def values(**workers):
    from simnas import Choice, Search
    space = {"activation": Choice([relu, leaky, unnamed]), "size": Choice([SMALL, LARGE])}
    search = Search(space, "rs", direction="minimize", journal=f"{len(workers)}/journal.jsonl")
    search.run(train, 6, **workers)
    for trial in search.trials:
        model = pickle.loads((trial.folder / "model").read_bytes())
        assert model == Model(trial.cell["activation"])
    return {str(trial.cell): trial.value for trial in search.trials}

def compare():
    from tests.search.executors.kinds import users_executor
    with users_executor(sys.argv[1]) as executor:
        assert values(jobs=1, timeout=None if executor else 60, executor=executor) == values()
"""


@pytest.mark.parametrize("kind", ["processes", "pool", "dask"])
def test_the_classes_and_functions_of_a_script_work_in_workers(kind, tmp_path):
    # Pools and clusters need the guard themselves.
    guard = "" if kind == "processes" else "if __name__ == '__main__': "
    (tmp_path / "job.py").write_text(f"{OWN_DEFINITIONS}\n{guard}compare()")
    command = [sys.executable, "job.py", kind]
    subprocess.run(command, cwd=tmp_path, env=with_repository(), check=True)
