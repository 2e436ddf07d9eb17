"""Carries out the options of `simnas tune` that change a search before it goes on."""

from argparse import Namespace

from simnas.search.ask_tell import Search


def steer(search: Search, options: Namespace) -> None:
    """Each option does nothing the second time, so that the same command can resume."""
    for number in options.discard:
        search.discard(number)
    for table in options.add:
        print(f"New results from {table}: {search.add_table(table):,}")
    if options.retry_failed:
        search.retry_failed()
    for cell in options.enqueue:
        print(f"Enqueued {cell}" if search.enqueue(cell) else f"The search has had {cell} already")
