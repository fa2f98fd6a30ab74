"""One contract for tasks in this process and on Ray."""

import os
import socket
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from knapscape.errors import InputError, RunError
from knapscape.execution import executors
from knapscape.execution.executors import RayExecutor, SerialExecutor, make_executor
from knapscape.execution.journal import Journal
from knapscape.execution.parameters import RayParameters
from knapscape.execution.results import Task
from knapscape.execution.tasks import Tasks
from knapscape.kernels.cache import cache_root
from tests.execution import work


@contextmanager
def tasks_on(executor, folder):
    with closing(Journal(folder)) as journal:
        yield Tasks(executor, journal, check=lambda: None)


@pytest.fixture(scope="module")
def ray():
    with closing(RayExecutor(cpus=2)) as executor:
        yield executor


@pytest.fixture(params=["serial", "ray"])
def tasks(request, tmp_path):
    with closing(SerialExecutor()) as serial:
        executor = serial if request.param == "serial" else request.getfixturevalue("ray")
        with tasks_on(executor, tmp_path) as tasks:
            yield tasks


def squares(numbers):
    return (Task(str(number), work.square, (number,)) for number in numbers)


def test_map_keeps_the_order_and_draws_tasks_lazily(tasks):
    numbers = iter(range(100))
    results = tasks.map(squares(numbers))
    assert next(results)["square"] == 0
    assert numbers.__length_hint__() >= 80
    assert [result["square"] for result in results] == [number**2 for number in range(1, 100)]


def test_completed_takes_new_tasks_and_a_map_in_between(tasks):
    for task in squares([1, 2]):
        tasks.submit(task)
    found = {}
    for key, result in tasks.completed():
        found[int(key)] = result["square"]
        if int(key) < 5:
            tasks.submit(*squares([int(key) + 2]))
            assert [each["square"] for each in tasks.map(squares([-int(key)]))] == [result["square"]]
    assert found == {number: number**2 for number in range(1, 7)}


def test_large_results_and_tasks_wider_than_the_machine_get_through(tasks):
    results = tasks.map(Task(str(seed), work.noise, (seed, 1_500_000), cpus=64) for seed in range(3))
    for seed, result in enumerate(results):
        np.testing.assert_array_equal(result["noise"], work.noise(seed, 1_500_000)["noise"])


def test_an_input_error_reaches_the_driver_as_it_is(tasks):
    with pytest.raises(InputError, match=r"^my\.solver returned NaN$"):
        list(tasks.map([Task("a", work.refuse, ("my.solver returned NaN",))]))


def test_a_key_cannot_be_used_twice(tmp_path):
    with tasks_on(SerialExecutor(), tmp_path) as tasks, pytest.raises(ValueError, match="'3'"):
        for task in squares([3, 3]):
            tasks.submit(task)


@pytest.mark.parametrize(("skew", "expected"), [(0, 105), (-1000, 100), (1000, 108)])
def test_start_up_ends_when_the_first_task_began_however_late_its_reply(
    monkeypatch, tmp_path, skew, expected
):
    clock = SimpleNamespace(now=100)
    clock.monotonic = clock.time = lambda: clock.now
    monkeypatch.setattr("knapscape.execution.tasks.time", clock)

    class Late(SerialExecutor):
        def receive(self, meanwhile):
            clock.now = 110
            return super().receive(meanwhile)._replace(began=105 + skew, seconds=2)

    with closing(Late()) as executor, tasks_on(executor, tmp_path) as tasks:
        list(tasks.map(squares([1])))
        assert tasks.began == expected


def test_a_replay_starts_no_ray(tmp_path):
    with closing(SerialExecutor()) as serial, tasks_on(serial, tmp_path) as tasks:
        first = list(islice(tasks.map(squares(count())), 5))
    before = psutil.Process().children()
    with closing(RayExecutor(cpus=1)) as executor, tasks_on(executor, tmp_path) as tasks:
        assert list(tasks.map(squares(range(5)))) == first
        assert psutil.Process().children() == before


def test_a_bug_in_a_task_shows_its_traceback(ray, tmp_path):
    with tasks_on(ray, tmp_path) as tasks, pytest.raises(RunError, match=r"(?s)in divide.*ZeroDivisionError"):
        list(tasks.map([Task("a", work.divide, (0,))]))


def test_workers_share_the_kernel_cache_and_use_one_blas_thread(ray, tmp_path):
    with tasks_on(ray, tmp_path) as tasks:
        (seen,) = tasks.map([Task("a", work.surroundings, (), cpus=2)])
    assert seen["pid"] != os.getpid()
    assert (seen["cache"], seen["home"]) == (str(cache_root()), str(Path.home()))
    assert set(seen["threads"]) <= {1}


@pytest.mark.slow
def test_a_worker_finds_the_modules_of_the_working_directory(monkeypatch, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "neighbour.py").write_text("ANSWER = 42")
    monkeypatch.chdir(project)
    with closing(RayExecutor(cpus=1)) as executor, tasks_on(executor, tmp_path) as tasks:
        (seen,) = tasks.map([Task("a", work.ask_module, ("neighbour",))])
    assert (seen["answer"], seen["cwd"]) == (42, str(project))


def test_the_task_of_a_killed_worker_runs_again(ray, tmp_path):
    with tasks_on(ray, tmp_path) as tasks:
        (result,) = tasks.map([Task("a", work.die_once, (tmp_path / "died",))])
    assert result["survived"] and (tmp_path / "died").exists()


@pytest.mark.parametrize(
    ("usable", "cpus", "at_once", "expected"),
    [
        (2, 2, 16, (2, 1)),
        (2, 2, 1, (2, 2)),
        (2, 1, 16, (1, 1)),
        (16, 8, 16, (4, 4)),
        (16, 16, 16, (4, 2)),
        (128, 128, 16, (4, 4)),
    ],
)
def test_tasks_overlap_only_where_ray_has_the_whole_machine(monkeypatch, usable, cpus, at_once, expected):
    monkeypatch.setattr(executors, "usable_cpus", lambda: usable)
    assert RayExecutor(cpus=cpus).width(4, at_once) == expected


def test_a_slurm_job_limits_the_cpus(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert make_executor(RayParameters("local", None, None)).width(4, 1) == (1, 1)


def test_a_cluster_needs_an_address():
    with pytest.raises(InputError, match="RAY_ADDRESS"):
        make_executor(RayParameters("cluster", None, None))


def test_an_address_where_nobody_listens_is_named(monkeypatch):
    monkeypatch.setattr(executors, "JOIN_SECONDS", 3)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    before = psutil.Process().children()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with closing(RayExecutor(address=address)) as executor, pytest.raises(RunError, match=address):
            executor.width(1, 1)
    assert psutil.Process().children() == before


def test_tasks_that_travel_together_are_journalled_one_by_one(tmp_path, ray):
    with tasks_on(ray, tmp_path) as tasks:
        tasks.submit_together(list(squares([1, 2, 3])))
        assert {key: own["square"] for key, own in tasks.completed()} == {"1": 1, "2": 4, "3": 9}
    with tasks_on(ray, tmp_path) as tasks:
        assert set(tasks.earlier_keys()) == {"1", "2", "3"}
        tasks.submit_together([Task("2", work.divide, (0,)), *squares([4, 5])])
        assert {key: own["square"] for key, own in tasks.completed()} == {"2": 4, "4": 16, "5": 25}


def test_tasks_grow_with_the_cluster(tmp_path):
    def last_and_first(cpus, whole):
        with tasks_on(SimpleNamespace(cpus=cpus), tmp_path) as tasks:
            return tasks.seconds_a_task(0), tasks.seconds_a_task(whole)

    assert last_and_first(2, 10**6) == (0.05, 3)
    assert last_and_first(500, 10**6) == (2, 3) and last_and_first(2000, 10**6) == (8, 8)
