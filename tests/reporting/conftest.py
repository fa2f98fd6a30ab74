import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of a page's words and tables: saving its figures would take most of their time."""
    monkeypatch.setattr("knapscape.reporting.page.Page.figure", lambda *arguments: None)
