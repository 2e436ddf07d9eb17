"""Drives a search's report in headless Chromium, with a real mouse and keyboard."""

import os
import shutil
from contextlib import contextmanager

import pytest

from tests.search.executors.kinds import wait_until

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("there is no chromedriver")
    options = webdriver.ChromeOptions()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for argument in ["--headless=new", "--disable-gpu", *_OFFLINE, *["--no-sandbox"] * is_root]:
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Report:
    def __init__(self, browser, path, width=1200, height=900, scheme="light"):
        self.browser, self.run = browser, browser.execute_script
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get(path.absolute().as_uri())
        wait_until(lambda: self.run("return Boolean(window.Plotly)"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.run(script, selector)

    def press(self, selector):
        """Give an element the focus, and press Enter."""
        self.run("arguments[0].focus()", self.find(selector))
        self.browser.switch_to.active_element.send_keys("\n")

    def column(self, name):
        """Return a column of the table of trials, with all its rows."""
        self.run("const more = document.getElementById('more'); while (!more.hidden) more.click()")
        place = self.texts("#trials th").index(name) + 1
        return self.texts(f"#trials tbody td:nth-child({place})")

    def selected(self):
        return set(map(int, self.column("trial")))

    def plot(self, name):
        """Scroll to a chart, and return it once it is drawn."""
        script = "return [...document.querySelectorAll('.plot')].find(p => p.dataset.chart == arguments[0])"  # noqa: E501
        plot = self.run(script, name)
        self.run("arguments[0].scrollIntoView({block: 'center'})", plot)
        self.settle()
        wait_until(lambda: self.run("return !arguments[0].isStale", plot))
        return plot

    def settle(self):
        later = "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))"
        self.browser.execute_async_script(later)

    def bright(self, name):
        """Return the places of the trials whose dots are not faded in a chart."""
        script = "return [...arguments[0].querySelectorAll('.trace .point:not(.unselected)')]"
        return set(self.run(f"{script}.map(mark => mark.place)", self.plot(name)))

    def lines(self, name):
        """Return the places of the trials whose lines are drawn in colour."""
        script = (
            "return arguments[0].data.filter(t => t.hoverinfo == 'none').map(t => t.customdata)"
        )
        return {place for own in self.run(script, self.plot(name)) for place in own} - {None}

    def hover(self, name, x, y):
        self._mouse("mouseMoved", *self._pixel(self.plot(name), x, y))

    def click(self, name, x, y):
        self.hover(name, x, y)
        wait_until(lambda: self.find("#tooltip").is_displayed())
        for kind in ("mousePressed", "mouseReleased"):
            self._mouse(kind, *self._pixel(self.plot(name), x, y), button="left", clickCount=1)

    def drag(self, name, start, end):
        """Drag from one point of a chart to another. Both are in the chart's own units."""
        plot = self.plot(name)
        start, end = self._pixel(plot, *start), self._pixel(plot, *end)
        self._mouse("mouseMoved", *start)
        self._mouse("mousePressed", *start, button="left", clickCount=1)
        self._mouse("mouseMoved", *end, button="left")
        self._mouse("mouseReleased", *end, button="left", clickCount=1)
        self.settle()

    def errors(self):
        return [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]

    def _pixel(self, plot, x, y):
        script = """const [plot, x, y] = arguments, {xaxis, yaxis} = plot._fullLayout;
            const {left, top} = plot.getBoundingClientRect();
            const pixel = (axis, at) => axis._offset + Math.min(Math.max(axis.d2p(at), 1), axis._length - 1);
            return [left + pixel(xaxis, x), top + pixel(yaxis, y)]"""  # noqa: E501
        return self.run(script, plot, float(x), float(y))

    def _mouse(self, kind, x, y, **more):
        event = {"type": kind, "x": x, "y": y, **more}
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
