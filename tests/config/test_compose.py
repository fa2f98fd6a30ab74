import re
import subprocess
import sys

import pytest
import yaml

from knapscape.commands.common.arguments import describe_keys
from knapscape.commands.table import command_named
from knapscape.config.catalogue import groups
from knapscape.config.compose import configure, expand, from_dict, revise, to_dict
from knapscape.errors import InputError
from knapscape.problems import registry

OPTIONS = [f"{group}={option}" for group, options in groups().items() for option in options]
OPTIONS[OPTIONS.index("problem=own")] = "problem=mine.Own"


@pytest.mark.slow
@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_composes_and_survives_storing(option):
    command = next(
        (name for name in ("generate", "sweep", "train") if option.split("=")[0] in command_named(name).keys),
        "evolve",
    )
    stored = to_dict(configure(command, [option]))
    assert to_dict(from_dict(stored)) == stored


@pytest.mark.parametrize(
    "command", ["evolve", "generate", "worst", "sweep", "train", "reproduce", "coverage"]
)
@pytest.mark.parametrize("problem", registry.BUILT_IN)
def test_the_defaults_in_the_help_are_the_real_ones(command, problem):
    first = ["portfolio=[optimum]"] if command == "worst" else []
    shown = [
        f"{key}={value}" for key, value in re.findall(r"(?m)^  ([\w.]+)=([^\s|]+)", describe_keys(command))
    ]
    shown = [word for word in shown if not word.startswith(("portfolio=null", "problem=", "ray="))]
    shown = [word for word in shown if word.partition(".")[0] not in set(registry.BUILT_IN) - {problem}]
    if command != "reproduce":
        shown = [word for word in shown if not word.startswith("preset=")]
    if problem != registry.DEFAULT and "problem" in command_named(command).keys:
        first.append(f"problem={problem}")
        shown = [word for word in shown if word.startswith(f"{problem}.")]
    if (command, problem) == ("worst", "binpacking"):  # given keys would hold for blocks too
        shown += map("".join, re.findall(r"(blocks\.\w+=)null .* (\d+) unless", describe_keys(command)))
    assert shown and configure(command, [*shown, *first]) == configure(command, first)


def test_the_paper_preset_is_the_published_protocol():
    config = configure("evolve", ["preset=paper"])
    assert (config.method, config.meta.objective, config.meta.repetitions) == ("paper", "bins", 10)
    assert (config.meta.generations, config.meta.population, config.search.generations) == (250, 16, 1000)
    assert revise(configure("evolve"), "method=paper").search == config.search
    assert configure("reproduce").meta.repetitions == 10


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("search.genrations=3", "Did you mean search.generations"),
        ("search.generations=many", "search.generations: Value 'many'"),
        ("search.k=10", r"search.k must be .* below search.population \(10\)"),
        ("search.min_gap=0", "a tie is never a win"),
        ("search.phi=nan", "search.phi must be from 0 to 1"),
        ("search.generations=1000000000", "search.generations must be from 1 to 200,000"),
        ("portfolio=[]", "portfolio needs at least 2"),
        ("portfolio=[Def,Def]", "Def twice"),
        ("portfolio=[Def,Best]", "unknown name 'Best'"),
        ("portfolio=[Def", "cannot read"),
        ("ray=remote", "Choose from cluster, local, serial"),
        ("strategies=[LP]", "no effect on evolve"),
        ("descriptor=pca", "for generate"),
        ("knapsack.capacity=500", "knapsack.fixed_capacity"),
        ("coverage.ranges.std=[3,1]", "coverage.ranges.std"),
        ("problem=own", "such as mymodule.MyProblem"),
        ("features=[mean,skew]", "unknown name 'skew'"),
        ("seed=1,2", "--multirun"),
        ("+extra=1", "extra"),
        ("method=1", "Choose from dominated, improved, paper, random, spread"),
        ("descriptor=null", "descriptor/null"),
    ],
)
def test_a_mistake_is_named(override, message):
    with pytest.raises(InputError, match=message):
        configure("evolve", [override])


@pytest.mark.parametrize(
    "text", ["007", "~draft", "my run (1)", 'it\'s "x"', "$(touch x)", "a=b,c", "größe", "a\\b\\"]
)
def test_a_path_stays_text(text):
    assert from_dict(to_dict(configure("generate", [f"out={text}"]))).out == text


def test_a_key_without_effect_gets_a_warning(caplog):
    configure("generate", ["descriptor=random", "descriptor.layers=[3]", "preset=null"])
    assert not caplog.text
    configure("generate", ["descriptor.layers=[3]"])
    assert "descriptor.layers=[3] has no effect" in caplog.text


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("generate", "++meta.generations=3"),
        ("generate", "ea=fitted"),
        ("generate", "search.solver_runs=3"),
        ("generate", "plugin_dir=here"),
        ("generate", "portfolio=[LP,QP] ea.shared_seeds=false"),
        ("sweep", "ea.auto.gain=2"),
        ("sweep", "ray=serial ray.cpus=2"),
        ("sweep", "tracking=none tracking.uri=sqlite:///a.db"),
    ],
)
def test_every_kind_of_idle_key_is_named(caplog, command, words):
    configure(command, words.split())
    assert [message.split()[0].replace("'", "") for message in caplog.messages] == words.split()[-1:]


def test_idle_keys_in_a_users_own_file_are_named(tmp_path, caplog):
    (tmp_path / "preset").mkdir()
    (tmp_path / "preset/mine.yaml").write_text(
        "# @package _global_\nseed: 3\nea: {budget: 70}\ntrees: {folds: 3}"
    )
    configure("generate", ["preset=mine"], config_dir=tmp_path)
    assert caplog.messages == ["ea.budget, trees.folds have no effect with the other settings of this run."]


def test_options_for_a_job_or_a_file_are_not_dropped_in_silence(cli, tmp_path):
    (tmp_path / "taken").write_text("")
    printed = cli("sweep", "slurm.nodes=2", "--capacity", 5, "out=taken", status=2).stderr
    assert "slurm.nodes=2 has no effect" in printed and "--capacity have no effect" in printed
    assert "evolve reads none" in cli("submit", "evolve", "--capacity", 5, "--dry-run", status=2).stderr


def test_reproduce_refuses_what_its_stages_would_overwrite_and_records_what_they_read(tmp_path):
    (tmp_path / "preset").mkdir()
    (tmp_path / "preset/mine.yaml").write_text("# @package _global_\nsearch:\n  move_rate: 0.8\n")
    for word in ("search.crossover_rate=0.5", "++meta.objective=bins", "preset=mine"):
        with pytest.raises(InputError, match="for each stage"):
            configure("reproduce", [word], config_dir=tmp_path)
    assert from_dict(to_dict(configure("reproduce", ["preset=techniques"]))).portfolio[0] == "LP"


def test_a_runs_own_configuration_can_be_the_primary_file(tmp_path, caplog):
    stored = to_dict(
        configure("sweep", ["seed=4", "ea.runs=7", "ea.population=12", "out=old"], files=["a.kp"])
    )
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    options = {"config_dir": tmp_path, "config_name": "config", "files": []}
    assert to_dict(configure("sweep", **options)) == stored | {"out": None}
    config = configure("sweep", ["ea.budget=50", "preset=quick"], **options)
    assert (config.seed, config.ea.population, config.ea.runs, config.ea.budget) == (4, 12, 3, 50)
    assert configure("sweep", ["out=s${seed}"], **options).out == "s4"
    with pytest.raises(InputError, match="settings of sweep, not of generate"):
        configure("generate", **options)
    assert configure("sweep", config_dir=tmp_path).seed == 0
    assert "config.yaml is not read" in caplog.text


@pytest.mark.parametrize(
    ("file", "text", "words", "name", "message"),
    [
        ("preset/quick.yaml", "# @package _global_\nseed: 3", ["preset=quick"], None, "would not be read"),
        ("config.yaml", "defaults: [config, _self_]\nseed: 3", [], "config", "rename it"),
        ("big.yaml", "defaults: [config, _self_]\nmethod: paper", [], "big", "would not change the search"),
    ],
)
def test_a_users_file_that_would_not_count_is_refused(tmp_path, file, text, words, name, message):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=message):
        configure("generate", words, config_dir=tmp_path, config_name=name)


def test_a_run_with_a_users_own_method_opens_without_that_file():
    stored = to_dict(configure("generate", ["method=paper"])) | {"method": "mine"}
    assert to_dict(from_dict(stored)) == stored


def test_a_multirun_gives_each_combination_a_folder():
    configs = expand("generate", ["seed=range(2)", "descriptor=pca,features", "out=runs"])
    assert len({(config.seed, config.descriptor.kind) for config in configs}) == 4
    assert [config.out for config in configs] == [f"runs/{number}" for number in range(4)]
    assert [config.out for config in expand("generate", ["seed=4,5", "out=s${seed}"])] == ["s4", "s5"]
    with pytest.raises(InputError, match="at most 1,000"):
        expand("generate", ["seed=range(1000000000000)"])


def test_a_users_own_folder_adds_presets_and_primary_files(tmp_path):
    (tmp_path / "preset").mkdir()
    (tmp_path / "preset/mine.yaml").write_text("# @package _global_\nsearch:\n  k: 5\n")
    (tmp_path / "big.yaml").write_text("defaults: [config, _self_]\nknapsack:\n  items: 70\n")
    config = configure("generate", ["preset=mine"], config_dir=tmp_path, config_name="big")
    assert (config.search.k, config.knapsack.items) == (5, 70)


@pytest.mark.parametrize("words", [["evolve", "--help"], ["submit", "--help"], ["sweep", "ea.budgte=1"]])
def test_help_and_mistakes_need_no_heavy_import(words):
    command = [sys.executable, "-X", "importtime", "-m", "knapscape", *words]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "knapscape.config.schema" in imported
    assert not imported & {"numba", "pandas", "scipy", "ray", "mlflow", "matplotlib"}
