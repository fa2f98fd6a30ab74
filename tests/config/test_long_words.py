"""An override may be longer than any file's name. A path that is so long is bad input."""

import pytest

import knapscape
from knapscape.commands.common.arguments import split_words

NAMES = [f"a_solver_with_a_long_name_{number}" for number in range(15)]
PORTFOLIO = f"portfolio=[{','.join(f'long_names.{name}' for name in NAMES)}]"
TOO_LONG = "é" * 128


def test_long_overrides_are_told_from_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n=50.txt").touch()
    overrides = [PORTFOLIO, f"solver.commands.my-own=./solve --label {TOO_LONG} {{instance}}"]
    assert split_words(["n=50.txt", *overrides, TOO_LONG]) == (["n=50.txt", TOO_LONG], overrides)


@pytest.mark.slow
def test_a_portfolio_of_many_solvers_runs(cli, tmp_path):
    solvers = [f"def {name}(profits, weights, capacity):\n    return 0\n" for name in NAMES]
    (tmp_path / "long_names.py").write_text("".join(solvers))
    keys = "search.generations=2", "search.repeats=1", "ray=serial", "tracking=none", "out=run"
    cli("generate", PORTFOLIO, *keys)
    assert len(knapscape.Run.open(tmp_path / "run").summary["portfolio"]) == len(NAMES)


@pytest.mark.parametrize(
    "keys",
    [
        {"descriptor": {"path": TOO_LONG}},
        {"descriptor": {"kind": "pca", "instances": f"{TOO_LONG}/instances"}},
        {"plugin_dir": TOO_LONG, "portfolio": ["MPW", "mine.greedy"]},
        {"like": TOO_LONG},
        {"config_dir": TOO_LONG},
    ],
    ids=["descriptor.path", "descriptor.instances", "plugin_dir", "like", "config_dir"],
)
def test_a_setting_that_no_file_can_have_as_its_name_is_refused(keys):
    with pytest.raises(knapscape.InputError, match="over 255 bytes"):
        knapscape.generate(**keys)


@pytest.mark.parametrize("command", ["resume", "runs", "ui"])
def test_a_path_that_is_too_long_is_bad_input(cli, command):
    assert "too long" in cli(command, TOO_LONG, status=2).stderr
