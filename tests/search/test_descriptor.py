import json

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from knapscape.errors import InputError
from knapscape.search import descriptor
from tests.search.twin import describe

INPUTS = ("a", "b", "c")
FORMAT_1 = {
    "format": 1,
    "inputs": ["c", "a"],
    "centre": [1, 2],
    "scale": [2, 4],
    "layers": [
        {"weights": [[1, 1], [-1, 0]], "biases": [0, 0]},
        {"weights": [[-1, 5]], "biases": [0.5]},
    ],
}


def load(tmp_path, data):
    (tmp_path / "descriptor.json").write_text(json.dumps(data))
    return descriptor.load(tmp_path, INPUTS)


def test_the_papers_network_has_46_parameters():
    assert descriptor.parameter_count([8, 4, 2]) == 46


def test_format_1_opens_and_is_saved_with_its_method(tmp_path):
    loaded = load(tmp_path, FORMAT_1)
    assert describe(loaded, {"a": 6, "c": 5}) == [-2.5]
    descriptor.save(loaded, "paper", tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_text()) == FORMAT_1 | {"format": 2, "method": "paper"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "format 3"),
        ({"inputs": ["c", "z"]}, "input 'z'"),
        ({"centre": [1]}, "centre has shape"),
        ({"scale": [0, 1]}, "above 0"),
        ({"centre": [1, float("nan")]}, "not finite"),
        ({"layers": [{"weights": [[1, 2, 3]], "biases": [0]}]}, r"layer 1 has weights of shape \(1, 3\)"),
        ({"layers": [{"weights": [[1, 2]]}]}, "lacks 'biases'"),
        ({"layers": 3}, "no usable descriptor"),
    ],
)
def test_a_bad_file_is_refused_by_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, FORMAT_1 | change)


def test_pca_projects_as_scikit_learn_does():
    values = np.random.default_rng(0).normal(size=(50, 3)) @ [[1, 20, 0], [0, 5, 300], [1, 0, 100]]
    fitted = descriptor.principal_components(INPUTS, values)
    points = [describe(fitted, dict(zip(INPUTS, row, strict=True))) for row in values]
    np.testing.assert_allclose(points, PCA(2).fit_transform(scale(values)), atol=1e-6)
