"""The page of each command: its LaTeX, its examples, and its map in a browser."""

import json
import shutil

import numpy as np
import pytest
from matplotlib.text import Text
from playwright.sync_api import expect, sync_playwright

import knapscape
from examples.vertex_cover import VertexCover
from knapscape.reporting.page import Page
from knapscape.tracking.mirror import _without_links
from tests.reporting.pages import QUIET, Report, assert_latex_fits, last_first

SEARCH = (*QUIET, "search.generations=20", "search.repeats=2")
SWEEP = (*QUIET, "ea.budget=200", "ea.runs=3", "benchmark.seeds=1", "benchmark.items=20")
ODD = "</script><b>$$ ≥ é ą 中 λ" + " long" * 12
WITH_MAPS = [
    "generate",
    "packing",
    "tours",
    "graphs",
    "evolve",
    "worst",
    "compare",
    "stress",
    "sweep",
    "several",
]


def fussy(profits, weights, capacity):
    if profits[0] % 4 == 0:
        raise ValueError("a/very/long/path/" * 30 + " → ✗")
    return np.zeros(len(profits), bool)


def nodes(profits, weights, capacity):
    return int(profits.sum()) ** 2


@pytest.fixture(scope="module")
def texts():
    """Those in the figures that `runs` draws."""
    return []


@pytest.fixture(scope="module")
def runs(tmp_path_factory, texts):
    home = tmp_path_factory.mktemp("pages")

    def figure(page, name, figure, caption):
        if name in ("weaknesses", "examples", "instance-space"):
            figure.draw_without_rendering()
            texts.extend(text.get_text() for text in figure.findobj(Text))

    learning = ("meta.generations=1", "meta.population=4", "meta.finalists=1", "meta.finalist_passes=2")
    portfolio = {"MPW": "MPW", "Def": "Def", ODD: last_first}
    strategies = ["LP", "QP", "FR", "BO", "RS", "LA", "auto"]
    shifts = ("stress.shifts=[capacity,correlation]", "stress.combinations=0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Page, "figure", figure)
        knapscape.generate(*SEARCH, portfolio=portfolio, out=home / "generate")
        knapscape.generate(*SEARCH, problem="binpacking", out=home / "packing")
        knapscape.generate(*SEARCH, problem="tsp", out=home / "tours")
        knapscape.generate(*SEARCH, problem=VertexCover, out=home / "graphs")
        knapscape.generate(*SEARCH, portfolio=["MaP", "MPW"], out=home / "pair")
        knapscape.evolve(*SEARCH, *learning, out=home / "evolve")
        knapscape.worst("NN", *SEARCH, "blocks.evaluations=0", problem="tsp", out=home / "worst")
        knapscape.worst(nodes, *SEARCH, against="none", out=home / "cost")
        knapscape.export(home / "generate", home / "some.json", "json", keep=140, solve=0)
        rivals = portfolio | {"MaP": "MaP", "MiW": "MiW", "fussy": fussy}
        knapscape.compare(*QUIET, files=home / "some.json", portfolio=rivals, out=home / "compare")
        knapscape.stress("MaP", *QUIET, *shifts, against="MiW", out=home / "stress")
        knapscape.sweep(*SWEEP, strategies=strategies, references=["MPW"], out=home / "sweep")
        knapscape.sweep(*SWEEP, strategies=strategies, files=home / "some.json", out=home / "files")
        knapscape.sweep(*SWEEP, "benchmark.constraints=3", out=home / "several")
        knapscape.train(home / "sweep", *QUIET, out=home / "train")
    return {path.name: knapscape.Run(path) for path in home.iterdir() if path.is_dir()}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """It fails if its page has an error, or asks for anything but itself."""
    tab, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    tab.on("request", lambda request: faults.append(request.url) if "http" in request.url[:4] else None)
    tab.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    yield tab
    tab.close()
    assert not faults


def test_every_table_compiles_and_fits_the_page(runs, tmp_path):
    assert_latex_fits([file for run in runs.values() for file in run.path.glob("tables/*.tex")], tmp_path)


def test_figures_have_plain_labels_and_the_names_of_columns(runs, texts):
    assert not [text for text in texts if "mathdefault" in text]
    assert {"severity", "nearest_mean", "pair_fill", "cities (column items)"} <= set(texts)
    assert any(text.endswith(" bins") for text in texts)


def test_pages_say_how_they_score_and_what_they_count(runs):
    assert "the score is the fill" in Report(runs["packing"].path).text
    text = Report(runs["worst"].path).text.partition("The settings that decide")[0]
    assert "rounded to a whole number" in text and " cities)" in text and " items" not in text


def test_the_page_of_a_stopped_run_holds_the_instance_that_stopped_it(tmp_path):
    with pytest.raises(knapscape.InputError):
        knapscape.generate(*SEARCH, portfolio=["MPW", fussy], out=tmp_path / "run")
    text, call = Report(tmp_path / "run").text, knapscape.Run(tmp_path / "run").table("failures").iloc[0]
    assert str(call["profits"].tolist()) in text and str(call["weights"].tolist()) in text
    assert "stopped this run" in text and "loses where" not in text


@pytest.mark.parametrize("name", ["generate", "compare", "stress"])
def test_a_knapsack_example_adds_up(runs, name):
    examples, text = json.loads((runs[name].path / "examples.json").read_text()), Report(runs[name].path).text
    assert examples
    for example in examples:
        profits, (better, worse) = np.array(example["instance"]["profits"]), example["answers"]
        ones, others = (np.array(answer["solution"]) > 0 for answer in (better, worse))
        assert profits @ ones == better["score"] > worse["score"] == profits @ others
        assert f"profit {' + '.join(map(str, profits[ones & ~others]))}," in text


def test_a_tour_example_has_the_edges_that_decide(runs):
    for example in json.loads((runs["tours"].path / "examples.json").read_text()):
        own, rival = (
            int(answer["contrast"].split("= ")[1].replace(",", "")) for answer in example["answers"]
        )
        assert rival - own == example["answers"][1]["score"] - example["answers"][0]["score"] > 0


def test_a_share_that_never_varies_is_a_count(runs):
    assert (
        f"none of {runs['pair'].summary['instances']:,}" in Report(runs["pair"].path).text
    )  # no win is a tie


def test_a_click_on_the_map_picks_that_instance(runs, tab):
    run, table = runs["generate"], runs["generate"].table("instances").set_index("name")
    tab.goto((run.path / "report.html").as_uri())
    tab.select_option("#picker-across", "mean_p")
    tab.select_option("#picker-up", f"profit_{ODD}")
    points = table[["mean_p", f"profit_{ODD}"]]
    scaled = ((points - points.min()) / (points.max() - points.min())).to_numpy()
    apart = np.sort(np.linalg.norm(scaled[:, None] - scaled, axis=2), axis=1)[:, 1]
    opening = tab.text_content("#picker-title")
    name = next(name for name in table.index[np.argsort(-apart)] if name != opening)
    tab.locator("#picker-map").scroll_into_view_if_needed()
    place = """([x, y]) => {
        const view = [...Bokeh.index].find((view) => view.model.name === "map");
        const box = view.canvas_view.el.getBoundingClientRect();
        return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)];
    }"""
    for _ in range(60):  # until the map has been drawn on its new axes
        tab.wait_for_timeout(500)
        tab.mouse.click(*tab.evaluate(place, points.loc[name].tolist()))
        if tab.text_content("#picker-title") == name:
            break
    expect(tab.locator("#picker-title")).to_have_text(name)
    assert f"winner {table.loc[name, 'target']}" in tab.text_content("#picker-figures")
    assert (
        json.loads(tab.input_value("#picker-text"))["instances"][0]["profits"]
        == table.loc[name, "profits"].tolist()
    )
    assert not tab.locator("#picker b:text-is('$$')").count()


@pytest.mark.parametrize("name", WITH_MAPS)
def test_an_instance_is_drawn_and_saved_on_a_phone(runs, tab, tmp_path, name):
    run = runs[name]
    row = run.table("instances").iloc[-1]
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((run.path / "report.html").as_uri())
    tab.fill("#picker-name", row["name"][1:])  # only a part of one
    expect(tab.locator("#picker-unknown")).to_be_visible()
    tab.fill("#picker-name", row["name"])
    expect(tab.locator("#picker-unknown")).to_be_hidden()
    expect(tab.locator("#picker-title")).to_have_text(row["name"])
    expect(tab.locator("#picker-sketch canvas").first).to_be_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    with tab.expect_download() as download:
        tab.click("#picker-save")
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    problem = VertexCover if name == "graphs" else run.summary["problem"]
    (saved,) = knapscape.inspect(file, problem=problem, optimum=False).records()
    assert saved["name"] == row["name"]
    if name in ("sweep", "several"):
        (instance,) = knapscape.read_instances(file)
        assert np.array_equal(instance.weights, row["weights"].tolist())
    else:
        feature = run.summary["features"][0]
        assert saved["features"][feature] == pytest.approx(row[feature])


def test_a_saved_instance_names_its_problem(runs, tmp_path):
    knapscape.export(runs["tours"], tmp_path / "one.json", "json", keep=1, solve=0)
    with pytest.raises(knapscape.InputError, match="--problem tsp"):
        knapscape.inspect(tmp_path / "one.json")


def test_the_map_works_in_a_frame_like_mlflows(runs, tab):
    page = _without_links((runs["packing"].path / "report.html").read_text())
    tab.set_content('<iframe sandbox="allow-scripts" width="900" height="800"></iframe>')
    address = "URL.createObjectURL(new Blob([page], {type: 'text/html'}))"
    tab.evaluate(f"page => document.querySelector('iframe').src = {address}", page)
    expect(tab.frame_locator("iframe").locator("#picker-sketch canvas").first).to_be_visible()


@pytest.mark.slow
def test_the_page_of_a_quarter_of_a_million_instances_is_small(tmp_path):
    run = knapscape.generate(*QUIET, "method=paper", "descriptor=features", "search.repeats=11", out=tmp_path)
    assert run.summary["instances"] >= 250_000
    assert (tmp_path / "report.html").stat().st_size < 10**7
    assert "a sample of 3,000 of the" in Report(tmp_path).text
