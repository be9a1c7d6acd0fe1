"""What a terminal shows while a model is downloaded, and while it embeds."""

import io
import sys
import time

from docsim.cli import progress
from docsim.runtime import Run


class Terminal(io.StringIO):
    def isatty(self):
        return True


def comes_true(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_between_stages_the_terminal_is_free_for_a_downloads_own_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.show_progress(run := Run(1)):
        with run.stage("embed", 100, unit="texts") as stage:
            stage.done = 40
            assert comes_true(lambda: "40 of 100 texts" in terminal.getvalue())
        # While our bar is shown, each frame of another's would become a line of its own.
        assert comes_true(lambda: sys.stderr is terminal)
