import numpy as np
import pytest

from knapscape.execution.results import decode, encode


def test_arrays_come_back_equal_and_writable():
    result = {
        "flag": np.array([True, False, True]),
        "scalar": np.float64(np.nan),
        "line\nbreak": np.arange(12, dtype=np.int16).reshape(3, 4).T,
        "empty": np.zeros((0, 8)),
        "text": np.array(["ρ=0.9", ""]),
        "no text": np.array([], dtype=str),
        "large": np.array([2**64 - 1], dtype=np.uint64),
    }
    decoded = decode(encode(result))
    assert list(decoded) == list(result)
    for name, array in decoded.items():
        np.testing.assert_array_equal(array, result[name], strict=True)
        assert array.flags.writeable and array.flags.aligned and array.flags.c_contiguous


def test_objects_are_refused_because_they_would_need_pickle():
    with pytest.raises(TypeError, match="'rules'"):
        encode({"rules": np.array([{"a": 1}])})
