"""Filling in `slurm/job.sbatch`, and handing it to sbatch."""

import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from knapscape.errors import require
from knapscape.execution.slurm.commands import Unanswered, call
from knapscape.execution.slurm.parameters import SlurmParameters
from knapscape.execution.slurm.variables import for_sbatch
from knapscape.files import DATA

LOG = "slurm.log"


def template_path() -> Path:
    """The job script."""
    return DATA / "slurm" / "job.sbatch"


def require_sbatch() -> None:
    """Raise `InputError` unless this machine can submit jobs."""
    require(
        shutil.which("sbatch"),
        "sbatch is not on the PATH. Submit from a login node of a SLURM cluster, "
        "see the job script with --dry-run, or leave out `submit` to run on this machine",
    )


@dataclass(frozen=True)
class Script:
    """A job that resumes the run in `folder`, or an array that resumes `folder`/0 to `folder`/`array - 1`."""

    name: str
    parameters: SlurmParameters
    folder: Path
    array: int | None

    def __post_init__(self) -> None:
        # A backslash turns off the patterns of --output, and a directive ends with its line.
        require(
            str(self.folder).isprintable() and "\\" not in str(self.folder),
            f"SLURM cannot write a log in {str(self.folder)!r}: "
            "choose an `out` with no backslash or control character",
        )

    def options(self) -> list[str]:
        """The options of sbatch that the configuration decides."""
        slurm = self.parameters
        folder = str(self.folder).replace("%", "%%")
        options = [
            f"--job-name={self.name}",
            f"--nodes={slurm.nodes}",
            f"--cpus-per-task={slurm.cpus}" if slurm.cpus else "--exclusive",
            f"--time={slurm.time}",
            f"--signal=B:USR1@{slurm.warning_seconds}",
            f"--output={folder}/%a/{LOG}" if self.array else f"--output={folder}/{LOG}",
        ]
        if self.array:
            options.append(f"--array=0-{self.array - 1}")
        if slurm.partition:
            options.append(f"--partition={slurm.partition}")
        if slurm.account:
            options.append(f"--account={slurm.account}")
        return options + slurm.options

    def text(self) -> str:
        """The whole script. It needs no arguments, and `slurm.setup` is its only text that is not quoted."""
        shebang, *template, launch = template_path().read_text(encoding="utf-8").splitlines()
        options = self.options()
        decided = {f"#SBATCH {option.partition('=')[0]}" for option in options}
        kept = [line for line in template if line.startswith("#SBATCH")]
        run = shlex.quote(str(self.folder)) + ('/"$SLURM_ARRAY_TASK_ID"' if self.array else "")
        # A resubmitted run may have other limits than its config.yaml.
        keys = ("time", "warning_seconds", "join_seconds", "requeues")
        limits = " ".join(f"slurm.{key}={getattr(self.parameters, key)}" for key in keys)
        lines = [
            shebang,
            *(line for line in kept if line.partition("=")[0] not in decided),
            # sbatch reads a backslash as an escape even inside quotes.
            *("#SBATCH " + shlex.quote(option.replace("\\", "\\\\")) for option in options),
            "",
            "set -e",
            f"KNAPSCAPE_PYTHON={shlex.quote(sys.executable)}",
            *self.parameters.setup,
            f"set -- resume {run} {limits}",
            launch,
        ]
        return "\n".join(lines) + "\n"

    def submit(self, variables: Mapping[str, str]) -> str:
        """Queue the job, with these `variables` added to its environment, and return its id."""
        environment = {**for_sbatch(), **variables}
        # The options are repeated, as SBATCH_* variables beat the script but not the command line.
        try:
            answer = call(
                "sbatch", "--parsable", *self.options(), script=self.text(), environment=environment
            )
        except Unanswered as error:
            raise Unanswered(f"{error}. SLURM may still have taken the job: check with squeue") from None
        return answer.splitlines()[-1].partition(";")[0]
