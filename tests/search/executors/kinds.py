"""Every kind of executor behind one call, and what the tests of processes share.

A training is a function of its trial. As a script, it gets a stand-in whose `report` prints.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import get_context
from uuid import uuid4

import cloudpickle
import psutil
import pytest

from simnas import current_trial
from simnas.commands.tune.script_search import ScriptSearch
from simnas.search.budget import Budget
from simnas.search.executors.resources import environments
from simnas.search.executors.scripts.executor import Command, Script, ScriptExecutor
from simnas.search.executors.scripts.expected import Expected

PYTHON_KINDS = ["inline", "processes", "threads", "pool", "dask"]
KINDS = [*PYTHON_KINDS, "script"]
SPACE = {"x": list(range(100))}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it uses signals")

_SCRIPT = """
import json, pathlib, pickle, sys, types
train, facts = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
def report(step, value):
    print(json.dumps({"step": step} | (value if isinstance(value, dict) else {"loss": value})))
    trial.step = step
trial = types.SimpleNamespace(**facts, report=report)
print(json.dumps({"loss": train(trial)}))
"""


def new_search(space=SPACE, **options):
    """Return a `Search` that can run scripts too."""
    return ScriptSearch(space, "rs", objectives={"loss": "minimize"}, **options)


@contextmanager
def users_executor(kind):
    """Give the executor that a user would make for that kind, if any."""
    with ExitStack() as stack:
        executor = None
        if kind == "threads":
            executor = stack.enter_context(ThreadPoolExecutor(2))
        elif kind == "pool":
            executor = stack.enter_context(ProcessPoolExecutor(2, get_context("spawn")))
        elif kind == "dask":
            distributed = pytest.importorskip("distributed")
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local)
            executor = stack.enter_context(stack.enter_context(cluster).get_client())
        yield executor


def objective_of(train):
    return lambda cell: {"loss": train(current_trial())}


def script_executor(train, folder, jobs=1, timeout=None):
    def command_of(trial):
        trial.folder.mkdir(parents=True, exist_ok=True)
        facts = {name: getattr(trial, name) for name in ("number", "seed", "step", "folder")}
        path = folder / f"{uuid4().hex}.pickle"
        path.write_bytes(cloudpickle.dumps((train, facts | {"cell": dict(trial.cell)})))
        return Command([sys.executable, "-c", _SCRIPT, str(path)], {})

    script = Script(command_of, Expected(["loss"]), folder / "logs")
    return ScriptExecutor(script, environments(jobs, None), timeout)


def run_in(kind, executor, folder, search, train, queries, jobs=1):
    if kind == "script":
        search.run_scripts(script_executor(train, folder, jobs), Budget(None, queries))
    elif kind == "inline":
        search.run(objective_of(train), queries)
    else:
        timeout = 600 if kind == "processes" else None
        search.run(objective_of(train), queries, jobs=jobs, timeout=timeout, executor=executor)


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def with_repository():
    """Return the variables with which a program imports this simnas, and these tests."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
