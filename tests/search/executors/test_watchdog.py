"""The watchdog outlasts the signals that may reach all processes of a job or of a console."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from time import sleep

import psutil
import pytest

from simnas.search.executors.process_tree import Watchdog, new_mark


def ignored_signals(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    (mask,) = [int(line.split()[1], 16) for line in lines if line.startswith("SigIgn")]
    return {number for number in signal.Signals if mask >> (number - 1) & 1}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signalled_watchdog_still_kills(number):
    earlier = set(psutil.Process().children())
    watchdog = Watchdog()
    variables = os.environ | watchdog.marking(new_mark())
    (process,) = set(psutil.Process().children()) - earlier
    command = [sys.executable, "-c", "import time; time.sleep(20)"]
    with subprocess.Popen(command, env=variables) as script:
        for _ in range(200):  # A watchdog that is still starting has no defence yet.
            if number not in ignored_signals(process.pid):
                sleep(0.05)
        process.send_signal(number)
        watchdog.close()
    assert script.returncode == -signal.SIGKILL
