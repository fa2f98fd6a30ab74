import numpy as np
import pytest

from pipeline.reports.reproduction.embedding import embedding_figure


def test_methods_with_different_features_lie_apart():
    pytest.importorskip("umap", reason="the optional extra umap is not installed")
    cloud = np.random.default_rng(0).normal(size=(60, 8))
    figure = embedding_figure({"near": cloud[:30], "far": cloud[30:] + 20, "empty": cloud[:0]})
    near, far, empty = (np.asarray(axes.collections[1].get_offsets()) for axes in figure.axes)
    assert (len(near), len(far), len(empty)) == (30, 30, 0)
    assert np.linalg.norm(near.mean(axis=0) - far.mean(axis=0)) > 3 * near.std(axis=0).max()
