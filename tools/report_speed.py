"""Measure a large search's report in headless Chromium, or draw the manual's picture of one.

The searches are made up. It needs `chromedriver`.
"""

import logging
import random
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import chdir
from math import exp, log10
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, sleep
from typing import Any

import psutil

from simnas import Choice, Float, Int, Search
from simnas.commands.live_report import LiveReport, kept_fresh
from tests.browser import Report, chromium
from tests.search.executors.kinds import wait_until

_STEPS, _REFRESHES = 20, 4
_SPACE = {
    "rate": Float(1e-5, 1e-1, log=True, default=3e-4),
    "layers": Int(1, 8, default=2),
    "width": Choice([64, 128, 256, 512], default=128),
    "optimiser": Choice(["sgd", "adam", "lion"], default="adam"),
    "momentum": Float(0, 0.99, when={"optimiser": ["sgd"]}, default=0.9),
    "dropout": Float(0, 0.5, default=0.1),
    "decay": Float(1e-6, 1e-2, log=True, default=1e-4),
    "norm": Choice(["batch", "layer"], default="batch"),
}
# This notes the milliseconds from an input to the next painted frame, and to the last chart.
_STOPWATCH = """for (const kind of ["input", "pointerup"]) addEventListener(kind, async () => {
  const start = performance.now(), channel = new MessageChannel(), frame = () => new Promise(requestAnimationFrame);
  window.times = null;
  await frame();
  await new Promise(resolve => { channel.port1.onmessage = resolve; channel.port2.postMessage(0); });
  const first = performance.now() - start;
  while ([...document.querySelectorAll(".plot")].some(plot => plot.isInView && plot.isStale)) await frame();
  window.times = [first, performance.now() - start];
}, true)"""  # noqa: E501


def _training(cell: Any) -> Iterator[float]:
    if cell["optimiser"] == "lion" and cell["width"] > 64:
        raise MemoryError(f"it needs {cell['width'] * cell['layers']} MB")
    loss = 0.2 + 0.08 * (log10(cell["rate"]) + 2.7) ** 2 + 0.6 / cell["layers"] + 8 / cell["width"]
    loss += (cell["dropout"] - 0.2) ** 2 + 0.08 * (cell["optimiser"] == "sgd")
    return (loss + exp(-step / 4) + random.gauss(0, 0.01) for step in range(1, _STEPS + 1))


def _search(folder: Path, algorithm: str, **options: Any) -> Search:
    options |= {"objectives": {"loss": "minimize"}, "steps": _STEPS}
    return Search(_SPACE, algorithm, journal=folder / "journal.jsonl", **options)


def _written(folder: Path) -> LiveReport:
    (report := LiveReport(folder / "journal.jsonl", folder)).refresh()
    return report


def measure(browser: Any, folder: Path, trials: int) -> None:
    with _search(folder, "rs", stopper=None) as search:
        search.run(_training, trials, progress=False)
        start = process_time()
        path = _written(folder).path
        print(f"{path.stat().st_size / 1e6:.1f} MB, written in {process_time() - start:.1f} CPU s")
        _measure_page(browser, path)
        with kept_fresh(folder / "journal.jsonl"):
            [watcher] = (
                p for p in psutil.Process().children() if "live_report" in str(p.cmdline())
            )
            # The first refresh imports its libraries, so whole cycles are timed from the second.
            marks = []
            for _ in range(_REFRESHES):
                written = path.stat().st_mtime_ns
                while path.stat().st_mtime_ns == written:
                    search.run(_training, len(search.trials) + 1, progress=False)
                    sleep(1)
                marks.append((sum(watcher.cpu_times()[:2]), perf_counter()))
    cpu, wall = (last - first for first, last in zip(marks[1], marks[-1], strict=True))
    period = wall / (_REFRESHES - 2)
    print(f"Refreshing beside a trial a second: every {period:.0f} s, {cpu / wall:.1%} of a core")


def _measure_page(browser: Any, path: Path) -> None:
    openings = []
    for _ in range(3):
        browser.get("about:blank")
        start, page = perf_counter(), Report(browser, path, height=1000)
        wait_until(lambda: browser.find_elements("css selector", "#progress .point"))
        openings.append(perf_counter() - start)
    print(f"Opening, until the first chart is drawn: {median(openings):.1f} s")
    page.run(_STOPWATCH)
    for chart, (left, right) in {
        "progress": (100, 2000),
        "parallel": (0.8, 1.2),
        "parameter rate": (1e-4, 1e-2),
    }.items():
        times = []
        for top in (0.6, 0.7, 0.8, 0.9, 1.0):
            page.drag(chart, (left, 0.1), (right, top))
            wait_until(lambda: browser.execute_script("return window.times"))
            times.append(page.run("return window.times"))
        first, last = (median(each) / 1000 for each in zip(*times, strict=True))
        print(f"Dragging over {chart}: answered in {first:.2f} s, all drawn in {last:.2f} s")
        page.press("#chips button")


def draw_picture(browser: Any, folder: Path, picture: Path) -> None:
    with _search(folder, "subo") as search:
        search.run(_training, 60, progress=False)
        search.confirm(_training, top=2, repeats=4, progress=False)
        search.report(search.ask(), 1, 1.2)
        page = Report(browser, _written(folder).path, 1560, 1680)
    page.drag("progress", (4.5, 0), (30.5, 0.6))
    for row in (1, 6):
        page.run("arguments[0].click()", page.find(f"#trials tbody tr:nth-child({row})"))
    page.run("scrollTo(0, 0)")
    sleep(2)
    browser.save_screenshot(str(picture))


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.report_speed", description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--picture", type=Path, help="only draw the picture, into this file")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    random.seed(0)
    picture = options.picture and options.picture.absolute()
    with TemporaryDirectory() as folder, chdir(folder), chromium() as browser:
        if picture:
            draw_picture(browser, Path("search"), picture)
        else:
            measure(browser, Path("search"), options.trials)


if __name__ == "__main__":
    main()
