import logging
import sys
from io import StringIO
from types import SimpleNamespace

from knapscape.execution.progress import Estimate, progress

FRESH = SimpleNamespace(replaying=False, began=None)


def test_replayed_steps_count_as_done_but_not_towards_the_pace():
    estimate = Estimate(1000)
    estimate.advance(900, replayed=True)
    assert estimate.describe(1) == "900/1,000"
    estimate.advance(10, replayed=False)
    assert estimate.describe(20) == "910/1,000, 0:03:00 left"


def test_a_log_file_gets_a_few_plain_lines(caplog):
    with caplog.at_level(logging.INFO, "knapscape"), progress("Passes", 500, FRESH) as advance:
        for _ in range(500):
            advance()
    assert caplog.messages[-1] == "Passes: 500/500"
    assert len(caplog.messages) < 10


def test_a_terminal_gets_a_bar_whose_label_is_not_markup(monkeypatch):
    terminal = StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress("[/bold]", 4, FRESH) as advance:
        advance(3)
    assert "[/bold]" in terminal.getvalue()
    assert "3/4, 0:" in terminal.getvalue()
