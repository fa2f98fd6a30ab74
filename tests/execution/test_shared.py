import functools
import pickle
from dataclasses import dataclass

from knapscape.execution.shared import SharedArgument


@dataclass(frozen=True, eq=False)
class Shared(SharedArgument):
    size: int

    @functools.cached_property
    def memory(self):
        return [0] * self.size


def test_a_worker_keeps_what_it_built_until_another_comes():
    first, second = Shared(2), Shared(3)
    first.memory.append("the driver's own")
    arrived = pickle.loads(pickle.dumps(first))
    assert arrived.memory == [0, 0]
    assert pickle.loads(pickle.dumps(first)).memory is arrived.memory
    assert pickle.loads(pickle.dumps(second)).memory == [0, 0, 0]
