"""Show a search from its journal: a table of the best trials, and report.html beside it."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from threading import Event

from simnas.commands.live_report import LiveReport
from simnas.commands.parser import Parser, user_path, whole_number
from simnas.support.errors import InputError


def make_parser() -> Parser:
    """Return the command's parser. Each help text ends with the default, in brackets."""
    parser = Parser(prog="simnas show", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("journal", type=user_path, help="a journal, or a folder that holds journal.jsonl")
    add("--top", type=whole_number(0, 10**9), default=20, metavar="N", help="rows to print (20)")
    add("--out", type=user_path, metavar="FILE", help="the report (report.html by the journal)")
    add("--importance", metavar="METRIC", help="what the report explains (each objective)")
    add("--watch", action="store_true", help="keep the report fresh until Ctrl-C")
    return parser


def show(options: Namespace) -> None:
    """Print the table at once, and then write the report, which takes longer."""
    # These import pandas, which --help need not wait for.
    from simnas.reports.search_page.terminal import summary
    from simnas.search.views.journal_view import journal_path
    from simnas.support.output_folder import refuse_input_as_output

    journal = journal_path(options.journal)
    report = LiveReport(journal, options.out or journal.parent, options.importance)
    snapshot = report.read()
    refuse_input_as_output(report.path, journal)
    if report.path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the report, so end it in .html, unlike {report.path}")
    if options.importance is not None:
        snapshot.values_of(options.importance)  # This refuses an unknown name at once.
    print(summary(snapshot, options.top), flush=True)
    report.write(snapshot)
    print(f"\nWrote {report.path}", flush=True)
    if options.watch:
        print("It is kept fresh, and so is a page that shows it. Ctrl-C ends this.", flush=True)
        with suppress(KeyboardInterrupt):
            report.watch(until=Event())


def show_main(arguments: Sequence[str]) -> int:
    """Run `simnas show` with those arguments, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: show(options))
