import json
import os
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from knapscape.commands.reproduce import embedding

POINTS = """
import numpy as np
from knapscape.commands.reproduce.embedding import embedding_figure

cloud = np.random.default_rng(0).normal(size=(40, 8))
figure = embedding_figure({"near": cloud[:20], "far": cloud[20:] + 20, "empty": cloud[:0]})
print([axes.collections[1].get_offsets().tolist() for axes in figure.axes])
"""


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("umap"), reason="the optional extra umap is not installed")
def test_methods_with_different_features_lie_apart():
    # UMAP takes two minutes to compile, and seconds to place so few points uncompiled.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", POINTS], env=environment)
    near, far, empty = map(np.array, json.loads(printed))
    assert (len(near), len(far), len(empty)) == (20, 20, 0)
    assert np.linalg.norm(near.mean(axis=0) - far.mean(axis=0)) > 3 * near.std(axis=0).max()


def test_without_umap_the_page_says_how_to_get_the_figure(monkeypatch):
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)
    paragraphs = []
    embedding.add_embedding(SimpleNamespace(paragraph=paragraphs.append), {"all": np.ones((99, 8))}, False)
    assert "pip install umap-learn" in paragraphs[0]
