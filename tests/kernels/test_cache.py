import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import knapscape

DRAW = """
from knapscape.kernels.jit import kernel
from knapscape.kernels.rng import random_below
from knapscape.toy.offset import offset

@kernel
def draw(stream):
    return random_below(stream, 1000) + offset()
"""
OFFSET = "from knapscape.kernels.jit import helper\n@helper\ndef offset():\n    return 1000\n"
MAIN = """
from knapscape.kernels.rng import new_stream
from knapscape.toy.draw import draw
print(draw(new_stream(0)), len(draw.stats.cache_misses))
"""
TOGETHER = """
import pathlib, os, time
from knapscape.toy.draw import draw
pathlib.Path(f"{os.getpid()}.ready").touch()
while len(list(pathlib.Path().glob("*.ready"))) < 3:
    time.sleep(0.001)
"""
COMPILATIONS = """
from numba.core import event
import knapscape
with event.install_recorder("numba:compile") as recorder:
    common = "preset=quick", "ray=serial", "tracking=none"
    knapscape.generate(*common, "search.generations=5")
    knapscape.sweep(*common, "ea.budget=20", "benchmark.correlations=[0]", "strategies=[LA,auto]")
print(len(recorder.buffer))
"""


def start(code, folder, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], cwd=folder, env=environment, **streams)


def printed(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return [int(word) for word in output.split()]


def python(code, folder):
    return printed(start(code, folder))


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with an empty cache and one more kernel."""
    package = tmp_path / "knapscape"
    shutil.copytree(Path(knapscape.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "toy").mkdir()
    (package / "toy/draw.py").write_text(DRAW)
    (package / "toy/offset.py").write_text(OFFSET)
    return package


@pytest.mark.slow
def test_an_edit_to_any_file_that_a_kernel_inlines_is_noticed(package, tmp_path):
    assert python(MAIN, tmp_path) == [1883, 1]
    assert python(MAIN, tmp_path) == [1883, 0]

    (package / "toy/offset.py").write_text(OFFSET.replace("1000", "20000"))
    assert python(MAIN, tmp_path) == [20883, 1]
    shared = package / "kernels/rng.py"
    shared.write_text(shared.read_text().replace("np.uint64(bound)", "np.uint64(0)"))
    assert python(MAIN, tmp_path) == [20000, 1]


@pytest.mark.slow
def test_a_second_process_compiles_nothing(tmp_path):
    python(COMPILATIONS, tmp_path)
    assert python(COMPILATIONS, tmp_path) == [0]


@pytest.mark.slow
def test_a_damaged_cache_heals(package, tmp_path):
    python(MAIN, tmp_path)
    for suffix in ("nbi", "nbc"):
        (file,) = package.rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        assert python(MAIN, tmp_path) == [1883, 1]
    assert python(MAIN, tmp_path) == [1883, 0]


@pytest.mark.slow
def test_of_the_workers_on_another_processor_one_compiles(package, tmp_path):
    python(MAIN, tmp_path)
    workers = [start(TOGETHER + MAIN, tmp_path, NUMBA_CPU_NAME="generic") for _ in range(3)]
    assert sorted(map(printed, workers)) == [[1883, 0], [1883, 0], [1883, 1]]
    assert python(MAIN, tmp_path) == [1883, 0]


@pytest.mark.slow
def test_compilation_is_announced_only_where_it_happens_once(package, cli, tmp_path):
    logged = "import logging; logging.basicConfig(level='INFO')" + MAIN
    assert ["Compiling" in start(logged, tmp_path).communicate()[1] for _ in range(2)] == [True, False]
    (tmp_path / "mine.py").write_text("def first(profits, weights, capacity):\n    return profits[0]\n")
    words = ("generate", "portfolio=[Def,mine.first]", "search.generations=1", "ray=serial", "tracking=none")
    cli(*words)
    assert "Compiling" not in cli(*words).stderr
