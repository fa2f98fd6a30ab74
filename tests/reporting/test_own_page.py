"""The page of a user's problem, and of users' features."""

import json

import pandas as pd
import pytest
import yaml

import knapscape
from knapscape.commands.generate.report.page import most_telling
from knapscape.commands.generate.report.text import generation_finding
from knapscape.reporting.page import Page
from tests.reporting.pages import AWKWARD, Report
from tests.reporting.routes import TINY, routes, trace


@pytest.fixture
def figures(monkeypatch):
    drawn = {}
    monkeypatch.setattr(Page, "figure", lambda page, name, figure, caption: drawn.update({name: figure}))
    return drawn


def labels(figure):
    return [(axes.get_xlabel(), axes.get_ylabel()) for axes in figure.axes]


@pytest.mark.slow
@pytest.mark.parametrize(("count", "planes"), [(1, 1), (2, 1), (3, 3), (5, 3)])
def test_any_number_of_features_is_drawn(tmp_path, figures, count, planes):
    names = ["mean", *AWKWARD][:count]
    run = routes(tmp_path / "run", features=dict.fromkeys(names, trace) | {"mean": "mean"})
    assert "The problem is your own: Routes. Here a lower score is better" in Report(run.path).text
    space = figures["instance-space"]
    assert len(space.axes) == planes
    assert {label for pair in labels(space) for label in pair} <= {*names, "Winning solver"}
    across = space.axes[0].collections[0].get_offsets()[:, 0]
    assert sorted(across) == sorted(run.table("instances")[labels(space)[0][0]])
    titles = [axes.get_title("left") for axes in figures["coverage"].axes if axes.get_visible()]
    assert [title.partition(":")[0] for title in titles] == names


def test_knapsacks_keep_their_planes_unless_their_features_change(tmp_path, figures):
    run = knapscape.generate(*TINY, out=tmp_path / "default")
    assert "packs the items with the most profit per weight" in Report(run.path).text
    assert labels(figures["instance-space"])[0] == ("capacity", "mean")
    knapscape.generate(*TINY, features=["max_p", "std"], out=tmp_path / "two")
    assert labels(figures["instance-space"]) == [("max_p", "std")]


@pytest.mark.parametrize(
    ("wins", "lucky"), [((9, 7), "across and down"), ((900, 7), "down"), ((900, 40), None)]
)
def test_wins_that_equal_stochastic_solvers_could_have_tell_nothing(tmp_path, figures, wins, lucky):
    run = routes(tmp_path / "run")
    summary, config = run.summary | {"wins": dict(zip(["across", "down"], wins, strict=True))}, run.config
    source = summary["provenance"].pop("source", "0" * 64)  # as in a run of a release
    summary["format"] = 1
    config["search"] |= {"population": 10, "generations": 399}  # with two passes, 8 false wins are expected
    (run.path / "summary.json").write_text(json.dumps(summary))
    (run.path / "config.yaml").write_text(yaml.safe_dump(config))
    finding, [listed] = generation_finding(run), knapscape.runs(run)
    assert (
        ("told the two solvers apart" in finding)
        == ("2 of 2 solvers win" in listed["headline"])
        == (not lucky)
    )
    assert not lucky or f"the wins of {lucky} are so few" in finding

    (run.path / "summary.json").write_text(json.dumps(summary | {"stochastic": []}))
    assert "told the two solvers apart" in generation_finding(run)
    summary["provenance"]["source"] = source
    (run.path / "summary.json").write_text(json.dumps(summary))
    assert "told the two solvers apart" in generation_finding(run)


def test_the_features_drawn_are_those_that_tell_the_winners_apart():
    columns = {"flat": [7, 7, 7, 7], "noise": [0, 900, 0, 900], "weak": [0, 2, 1, 3], "clear": [0, 0, 1, 1]}
    instances = pd.DataFrame({"target": list("aabb"), **columns})
    assert most_telling(instances, list(columns), 2) == ["weak", "clear"]
    assert most_telling(instances, list(columns), 3) == ["noise", "weak", "clear"]
    twinned = instances.assign(twin=-2 * instances["clear"])
    assert most_telling(twinned, ["twin", *columns], 2) == ["twin", "weak"]
    assert most_telling(instances[:1], list(columns), 3) == ["flat", "noise", "weak"]
