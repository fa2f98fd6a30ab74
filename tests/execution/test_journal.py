import pytest

from knapscape.execution.journal import Journal
from knapscape.execution.results import Finished
from tests.execution.work import wait_until


def write_segment(folder, *keys, host="here"):
    journal = Journal(folder)
    for key in keys:
        journal.add(Finished(key, key.encode() * 100, host, 0.5, 0))
    journal.close()


def test_results_and_counts_add_up_over_attempts(tmp_path):
    write_segment(tmp_path, "a", "bb")
    write_segment(tmp_path, "c\n", host="there")
    journal = Journal(tmp_path)
    journal.close()
    assert [journal.read(key) for key in ("bb", "c\n", "a")] == [b"bb" * 100, b"c\n" * 100, b"a" * 100]
    assert "d" not in journal
    assert (journal.hosts, journal.task_seconds) == ({"here": 2, "there": 1}, 1.5)


def test_a_result_is_saved_while_the_driver_waits_for_the_next(tmp_path):
    journal = Journal(tmp_path)
    journal.add(Finished("a", b"1", "here", 0, 0))
    wait_until(lambda: list(tmp_path.glob("*.segment")))
    reader = Journal(tmp_path)
    assert reader.read("a") == b"1"
    reader.close()
    journal.close()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-1], lambda data: b"", lambda data: data[:-9] + b"x" + data[-8:]],
    ids=["cut", "emptied", "altered"],
)
def test_a_damaged_segment_is_named_and_costs_only_its_own_tasks(tmp_path, caplog, damage):
    for key in "abc":
        write_segment(tmp_path, key)
    segment = sorted(tmp_path.glob("*.segment"))[1]
    segment.write_bytes(damage(segment.read_bytes()))
    journal = Journal(tmp_path)
    journal.close()
    assert [key in journal for key in "abc"] == [True, False, True]
    assert str(segment) in caplog.text
