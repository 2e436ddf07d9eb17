"""Keep four trainings going at once, and tell each result as it comes. Then draw the search."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress

from simnas import Search, Waiting, draw_cell, draw_network, load_benchmark

WORKERS, QUERIES = 4, 100
bench = load_benchmark("301", seed=0)  # its `query` stands in for your training
search, running = Search(bench.space, "suade-wa"), {}

with ThreadPoolExecutor(WORKERS) as pool:
    while len(search.trials) < QUERIES:
        with suppress(Waiting):  # the algorithm needs a result first
            while len(running) < WORKERS and len(search.trials) + len(running) < QUERIES:
                trial = search.ask()
                running[pool.submit(bench.query, trial.cell)] = trial
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            search.tell(running.pop(done), done.result().valid, done.result().seconds)

print(f"Best on {bench.source}:", search.best)
draw_cell(search.best.cell, "best_cell.png")
draw_network(search, "network.png")
