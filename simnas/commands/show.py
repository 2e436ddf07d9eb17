"""Show a search from its journal: a table of the best trials, and report.html beside it."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from simnas.commands.parser import Parser, user_path, whole_number
from simnas.commands.tune.folder_secrets import secrets_of_folder
from simnas.support.errors import InputError

_REPORT = "report.html"


def make_parser() -> Parser:
    """Return the command's parser. Each help text ends with the default, in brackets."""
    parser = Parser(prog="simnas show", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("journal", type=user_path, help="a journal, or a folder that holds journal.jsonl")
    add("--top", type=whole_number(0, 10**9), default=20, metavar="N", help="rows to print (20)")
    add("--out", type=user_path, metavar="FILE", help="the report (report.html by the journal)")
    add("--importance", metavar="METRIC", help="what the report explains (each objective)")
    return parser


def show(options: Namespace) -> None:
    """Print the table at once, and then write the report, which takes longer."""
    # These import pandas, which --help need not wait for.
    from simnas.reports.search_page.terminal import summary
    from simnas.search.views.journal_view import read_journal
    from simnas.support.output_folder import OutputFolder, refuse_input_as_output

    journal = read_journal(options.journal)
    out = options.out or journal.path.parent
    guard: AbstractContextManager[None] = nullcontext()
    if out.is_dir():  # The name is then our choice, so it may be that of a user's file.
        guard = OutputFolder(out, [journal.path]).writing([_REPORT])
        out = out / _REPORT
    refuse_input_as_output(out, journal.path)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the report, so end it in .html, unlike {out}")
    snapshot = journal.snapshot().masked(secrets_of_folder(journal.path.parent))
    if options.importance is not None:
        snapshot.values_of(options.importance)  # This refuses an unknown name at once.
    print(summary(snapshot, options.top), flush=True)
    # This imports Matplotlib and scikit-learn, which the table need not wait for.
    from simnas.reports.search_page.page import write_search_report

    with guard:
        write_search_report(snapshot, out, options.importance)
    print(f"\nWrote {out}")


def show_main(arguments: Sequence[str] | None = None) -> int:
    """Run the command on `arguments`, by default the process's, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: show(options))
