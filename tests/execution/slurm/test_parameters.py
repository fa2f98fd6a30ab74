import pytest

from knapscape.config.compose import configure
from knapscape.errors import InputError
from knapscape.execution.slurm.allocation import cpu_counts
from knapscape.execution.slurm.parameters import seconds_of


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        ("90", 5400),
        ("5:30", 330),
        ("1:02:03", 3723),
        ("2-3", 183_600),
        ("2-3:04", 183_840),
        ("2-03:04:05", 183_845),
    ],
)
def test_time_is_read_as_sbatch_reads_it(time, seconds):
    assert seconds_of(configure("evolve", [f"slurm.time={time}"]).slurm.time) == seconds


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("slurm.nodes=0", "slurm.nodes must be from 1"),
        ("slurm.cpus=0", "slurm.cpus must be from 1"),
        ("slurm.time=2h", "HH:MM:SS"),
        ("slurm.time=3", "leaves no time to work"),
        ("slurm.partition=''", "must be a name"),
        ("slurm.account='a\nrm x'", "must be a name"),
        ("slurm.options=['-p x']", "long options"),
        ("slurm.options=['--comment=a\nrm x']", "long options"),
        ("slurm.options=['--time=5']", "set slurm.time"),
        ("slurm.setup=[[a]]", "slurm.setup"),
    ],
)
def test_bad_values_are_refused(override, cause):
    with pytest.raises(InputError, match=cause):
        configure("evolve", [override])


def test_cpu_counts_are_expanded():
    assert cpu_counts("72(x2),36,8(x3)") == [72, 72, 36, 8, 8, 8]
