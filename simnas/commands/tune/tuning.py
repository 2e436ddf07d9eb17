"""The work of `simnas tune`: it runs the search, writes its folder and prints the best trials."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from simnas.commands.folder_secrets import secrets_of_folder
from simnas.commands.limits import parse_limits
from simnas.commands.live_report import REPORT, LiveReport, kept_fresh
from simnas.commands.tune.best_file import write_best
from simnas.commands.tune.conditions import TuneConditions
from simnas.commands.tune.delivery import check_delivery
from simnas.commands.tune.named_files import NamedFiles
from simnas.commands.tune.patterns import expected_output
from simnas.commands.tune.script_search import ScriptSearch
from simnas.commands.tune.space_file import read_space
from simnas.commands.tune.steering import steer
from simnas.commands.tune.template import Template, as_json
from simnas.reports.csv_files import write_frame
from simnas.reports.search_page.terminal import trial_table
from simnas.reports.search_page.words import findings, from_the_best, headline, overview
from simnas.search.ask_tell import Search
from simnas.search.budget import Budget
from simnas.search.executors.resources import environments
from simnas.search.executors.scripts.executor import Script, ScriptExecutor
from simnas.search.goals import ENDINGS, Goals
from simnas.search.state.trial import Trial
from simnas.search.supervision import DETAIL_LOG
from simnas.search.views.frame import trial_frame
from simnas.search.views.snapshot import Snapshot
from simnas.support.errors import InputError, inert
from simnas.support.masking import Secrets
from simnas.support.output_folder import OutputFolder
from simnas.support.shell import shell_line

_DEFAULT_TRIALS = 20
_JOURNAL, _TABLE, _BEST = "journal.jsonl", "trials.csv", "best.json"


def tune(options: Namespace, command: list[str]) -> None:
    """Run the search that the options ask for, or go on with the one in their folder."""
    space = read_space(options.space)
    template = Template(command, space.parameters, options.config)
    objectives, limits = dict(options.objectives), parse_limits(options.limit)
    out = options.out or Path(f"{options.space.stem}-search")
    logs = [f"logs/{log.name}" for log in out.glob("logs/*.log") if log.stem.isdecimal()]
    OutputFolder(out).check([_TABLE, REPORT, _BEST, *logs])
    expected = expected_output(options, list(limits))
    conditions = TuneConditions(out, command, objectives, expected)
    conditions.check_objectives()
    files = NamedFiles(command, options.config)
    check_delivery(template.unnamed, space.parameters, command, files.scripts)
    # The search checks all its arguments before it makes the folder for its journal.
    with ScriptSearch(
        space,
        options.algorithm,
        seed=options.seed,
        objectives=objectives,
        limits=limits,
        hints=options.hint,
        steps=options.steps,
        stopper=options.stopper,
        final=options.final,
        journal=out / _JOURNAL,
        shared=options.shared,
        accept_changes=options.accept_changes,
    ) as search:
        # Until there is a result, the user may mend the command, unless others are running it.
        is_settled = search.has_result or (options.shared and conditions.are_stored)
        if is_settled and not options.accept_changes:
            conditions.check_script()
        with search.running(files):
            conditions.save()
            steer(search, options)
            script = Script(template.command_of, expected, out / "logs")
            try:
                with kept_fresh(out / _JOURNAL):
                    _run(search, script, options)
            finally:
                if search.trials or search.earlier:
                    snapshot = search.snapshot().masked(secrets_of_folder(out, command))
                    best = search.confirmed_best or search.best
                    repeating = _command_to_repeat(best, template, out) if best else None
                    _print_summary(snapshot, best, repeating)
                    _write_folder(snapshot, best, repeating, out)
        _check_outcome(search)


def _run(search: ScriptSearch, script: Script, options: Namespace) -> None:
    goals = Goals.checked(options.deadline, options.target, options.patience)
    trials = options.trials
    if trials is None and options.seconds is None and goals == Goals():
        trials = _DEFAULT_TRIALS
    DETAIL_LOG.disabled = True
    try:
        with _termination_as_interrupt():
            jobs = environments(options.jobs, options.devices)
            executor = partial(ScriptExecutor, script, jobs, options.timeout)
            if trials != 0:  # A command that only steers must not wait for the others' trials.
                search.run_scripts(executor(), Budget(options.seconds, trials), goals)
                print(f"The search has ended, as {ENDINGS[search.ended_by or 'budget']}.")
            if options.confirm and not search.doubtful:
                search.confirm_scripts(executor(), options.confirm, options.repeats)
    finally:
        DETAIL_LOG.disabled = False


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Take SIGTERM for Ctrl-C, as that is how a cluster says that a job's time is up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _write_folder(snapshot: Snapshot, best: Trial | None, command: str | None, out: Path) -> None:
    with OutputFolder(out).writing([_TABLE, _BEST]):
        write_best(out / _BEST, best, snapshot)
        write_frame(out / _TABLE, trial_frame(snapshot))
    report = LiveReport(out / _JOURNAL, out)
    has_report = report.attempt(lambda: report.write(snapshot, command))
    print(f"Wrote {_BEST}, {f'{REPORT}, ' * has_report}{_TABLE}, {_JOURNAL} and logs to {out}")


def _command_to_repeat(trial: Trial, template: Template, out: Path) -> str:
    command = template.command_to_repeat(trial, out)
    variables = {"SIMNAS_CELL": as_json(dict(trial.cell))} if template.unnamed else {}
    return shell_line(Secrets(command).masked_command(command, trial.cell), variables)


def _print_summary(snapshot: Snapshot, best: Trial | None, command: str | None) -> None:
    print(*map(inert, overview(snapshot)), sep="\n")
    if len(snapshot.objectives) > 1 and snapshot.front:
        places = from_the_best(snapshot, rest=())[: len(snapshot.front)]
        print(f"\n{trial_table(snapshot, places)}\n")
    if snapshot.over_a_limit and not snapshot.ranking:
        print(f"{inert(headline(snapshot))}\nNearest cell: {snapshot.over_a_limit[0].cell}")
    for sentence in findings(snapshot):
        print(inert(sentence))
    if best:
        origin = "from earlier work" if best.number is None else f"in trial {best.number}"
        means = [each.mean for each in snapshot.confirmations if each.trial is best]
        value = f"{means[0]:.6g} over its repeats" if means else f"{best.value:.6g}"
        print(
            f"Best {snapshot.objective}: {value}, {origin}\n"
            f"Best cell: {best.cell}\n"
            f"Its command: {command}"
        )


def _check_outcome(search: Search) -> None:
    """Raise if the script looks broken. Each failure has already been shown with its log."""
    if search.doubtful:
        which = f"the last {len(search.doubtful)} trials"
    elif search.trials and all(trial.state == "failed" for trial in search.trials):
        which = "every trial"
    else:
        return
    raise InputError(f"{which} failed; mend the cause, and the same command tries them again")
