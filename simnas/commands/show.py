"""Show a search from its journal: a table of the best trials, and report.html beside it."""

from argparse import Namespace
from collections.abc import Sequence

from tabulate import tabulate

from simnas.commands.parser import Parser, user_path, whole_number
from simnas.reports.search_page.words import headline, shown_frame, spelled, state_counts
from simnas.search.journal_reader import read_journal
from simnas.search.snapshot import Snapshot
from simnas.support.errors import InputError

_WIDEST_COLUMN = 60


def make_parser() -> Parser:
    """Return the command's parser. Each help text ends with the default, in brackets."""
    parser = Parser(prog="simnas show", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("journal", type=user_path, help="a journal, or a folder that holds journal.jsonl")
    add("--top", type=whole_number(0, 10**9), default=20, metavar="N", help="rows to print (20)")
    add("--out", type=user_path, metavar="FILE", help="the report (report.html by the journal)")
    return parser


def show(options: Namespace) -> None:
    """Print the table at once, and then write the report, which takes longer."""
    path = options.journal / "journal.jsonl" if options.journal.is_dir() else options.journal
    out = options.out or path.with_name("report.html")
    if out.is_dir():
        out = out / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the report, so end it in .html, unlike {out}")
    snapshot = read_journal(path).snapshot()
    print(summary(snapshot, options.top), flush=True)
    # This imports Matplotlib and scikit-learn, which the table need not wait for.
    from simnas.reports.search_page.page import write_search_report

    write_search_report(snapshot, out)
    print(f"\nWrote {out}")


def summary(snapshot: Snapshot, top: int) -> str:
    """Return the counts of trials, a table of the best and then the latest, and the best cell."""
    if not snapshot.trials:
        return headline(snapshot)
    places = {trial: place for place, trial in enumerate(snapshot.trials)}
    order = dict.fromkeys([*map(places.get, snapshot.ranking), *reversed(places.values())])
    frame = shown_frame(snapshot).iloc[list(order)[:top]].dropna(axis="columns", how="all")
    columns = [[_cut(spelled(value)) for value in frame[name].tolist()] for name in frame]
    rows = list(zip(*columns, strict=True))
    counts = ", ".join(f"{count:,} {state}" for state, count in state_counts(snapshot).items())
    lines = [f"Trials: {counts}.", ""]
    if rows:
        lines += [tabulate(rows, list(map(_cut, frame)), disable_numparse=True)]
        lines += [f"… and {len(order) - top:,} more", ""] if len(order) > top else [""]
    lines += [_inert(headline(snapshot))]
    return "\n".join(lines + [_inert(str(best.cell)) for best in snapshot.ranking[:1]])


def _cut(text: str) -> str:
    text = _inert(text)
    return text if len(text) <= _WIDEST_COLUMN else f"{text[: _WIDEST_COLUMN - 1]}…"


def _inert(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show_main(arguments: Sequence[str] | None = None) -> int:
    """Run the command on `arguments`, by default the process's, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: show(options))
