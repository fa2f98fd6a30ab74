import os
import shutil
import subprocess
import sys
from pathlib import Path

import pipeline

DRAW = """
from pipeline.kernels.jit import kernel
from pipeline.kernels.rng import random_below
from pipeline.toy.offset import offset

@kernel
def draw(stream):
    return random_below(stream, 1000) + offset()
"""
OFFSET = "from pipeline.kernels.jit import helper\n@helper\ndef offset():\n    return 1000\n"
MAIN = """
from pipeline.kernels.rng import new_stream
from pipeline.toy.draw import draw
print(draw(new_stream(0)), len(draw.stats.cache_misses))
"""
COMPILATIONS = """
from numba.core import event
import pipeline
with event.install_recorder("numba:compile") as recorder:
    common = "preset=quick", "ray=serial", "tracking=none"
    pipeline.generate(*common, "search.generations=5")
    pipeline.sweep(*common, "ea.budget=20", "benchmark.correlations=[0]", "strategies=[LA,auto]")
print(len(recorder.buffer))
"""


def python(code, folder):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    result = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return [int(word) for word in result.stdout.split()]


def test_an_edit_to_any_file_that_a_kernel_inlines_is_noticed(tmp_path):
    package = tmp_path / "pipeline"
    shutil.copytree(Path(pipeline.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "toy").mkdir()
    (package / "toy/draw.py").write_text(DRAW)
    (package / "toy/offset.py").write_text(OFFSET)
    assert python(MAIN, tmp_path) == [1883, 1]
    assert python(MAIN, tmp_path) == [1883, 0]

    (package / "toy/offset.py").write_text(OFFSET.replace("1000", "20000"))
    assert python(MAIN, tmp_path) == [20883, 1]
    shared = package / "kernels/rng.py"
    shared.write_text(shared.read_text().replace("np.uint64(bound)", "np.uint64(0)"))
    assert python(MAIN, tmp_path) == [20000, 1]


def test_a_second_process_compiles_nothing(tmp_path):
    python(COMPILATIONS, tmp_path)
    assert python(COMPILATIONS, tmp_path) == [0]
