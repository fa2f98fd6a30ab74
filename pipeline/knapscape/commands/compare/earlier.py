"""Taking results from an earlier comparison, so that only new or changed solvers run."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.stored_instances import read_table
from knapscape.commands.common.setup import digest_of
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.data_files import Stamps, unchanged
from knapscape.commands.compare.given import Given
from knapscape.commands.compare.tasks import Character
from knapscape.config.schema import Config
from knapscape.files import expanded, replacing
from knapscape.folders.code_copy import file_digest
from knapscape.folders.folder import SUMMARY, Run, runs_in
from knapscape.folders.provenance import provenance
from knapscape.folders.record import CHECKPOINT
from knapscape.problems import registry
from knapscape.problems.programs import program_files
from knapscape.reporting.tables import counted
from knapscape.solvers.outcome import Failure
from knapscape.solvers.solver import Solver
from knapscape.usercode.files import module_files
from knapscape.usercode.fingerprints import Fingerprint

log = logging.getLogger(__name__)

REUSED = f"{CHECKPOINT}/reused.parquet"
"""Where a run keeps those results until it has finished, so that it does not depend on the earlier one."""


def code_digests(config: Config, given: Given, solvers: Sequence[Solver]) -> dict[str, str]:
    """By name, a digest of a solver's code and of all else that decides its results on an instance.

    It follows the function, and not its file, to which the user may well have added the next solver. The
    name "" has that of the problem alone.
    """
    problem, folder = given.problem, config.plugin_dir or "."
    scoring = registry.glossary(problem.name).scoring_keys

    def of_code(value: Any) -> Any:
        found = Fingerprint(value, with_sources=False)
        imported = module_files([], str(Path(folder).absolute()), found.modules)
        return found.parts, {name: file_digest(file) for name, file in imported.items()}

    def of_solver(solver: Solver) -> Any:
        if command := config.solver.commands.get(solver.name):
            return command, list(map(file_digest, program_files(solver.name, command, folder)))
        found = config.objects.find("solver", solver.name, folder, problem.solvers)
        if isinstance(found, str):
            return found, asdict(config.ea) if solver.takes_seed else None
        return of_code(found)

    own = (
        [getattr(config.problem_settings, key) for key in scoring]
        if problem.is_trusted
        else of_code(problem.definition)
    )
    common = provenance()["source"], problem.name, own
    settings = config.seed, config.solver.timeout, config.compare.runs, config.compare.shuffles
    parts = {"": common} | {solver.name: (common, settings, of_solver(solver)) for solver in solvers}
    return {name: digest_of(part) for name, part in parts.items()}


def known_digest(given: Given) -> str:
    """A claim is held to the known scores, so its outcome lasts only while they do."""
    is_known = ~np.isnan(given.known)
    return digest_of((given.identities[is_known].tobytes(), given.known[is_known].tobytes()))


@dataclass(frozen=True)
class Earlier:
    """What can be taken over."""

    calls: pa.Table
    """`solver`, the `row` of the instance here, `run`, `score`, `seconds`, `failure` and `message`."""
    characters: Mapping[str, Any]
    """By name, those of the solvers in `calls`, as JSON holds them."""
    claims: Sequence[str]
    """Those of them that return numbers."""
    optima: Mapping[str, float | None]
    """By an instance's row, what the exact solver has proved, or None where it has tried in vain."""
    data: Mapping[str, Stamps]
    """By name, the files that those solvers read."""

    @classmethod
    def find(
        cls, config: Config, given: Given, digests: Mapping[str, str], effort: str | None
    ) -> "Earlier | None":
        """That in the run's own folder, or else that of the comparison which `--like` or a PATH names."""
        if config.out and (kept := Path(config.out, REUSED)).is_file():
            table = pq.read_table(kept)
            return cls(table, *json.loads(table.schema.metadata[b"earlier"]))
        if not config.compare.reuse or (config.out and Path(config.out, SUMMARY).exists()):
            return None
        paths = [config.like] if config.like else config.files[:100]
        for run in (run for path in paths for run in runs_in(expanded(path))):
            if run.summary["command"] == "compare" and run.summary["status"] == "finished":
                return cls._of(run, given, digests, effort, config.plugin_dir or ".")
        return None

    @classmethod
    def _of(
        cls, run: Run, given: Given, digests: Mapping[str, str], effort: str | None, folder: str
    ) -> "Earlier":
        summary = run.summary
        before, same_known = summary["reuse"], summary["reuse"]["known"] == known_digest(given)
        common = [name for name in summary["portfolio"] if name in digests]
        names = [
            name
            for name in common
            if before["digests"][name] == digests[name]
            and (same_known or name not in summary["claims"])
            and unchanged(before["data"][name], folder) == before["data"][name]
        ]
        if changed := [name for name in common if name not in names]:
            log.info(
                "The code, its data or the settings have changed, so these run again: %s", ", ".join(changed)
            )
        theirs = run.table("instances", ["name", "identity", "optimum"]).drop_duplicates("identity")
        ours = pd.DataFrame({"identity": given.identities, "row": np.arange(len(given))})
        shared = ours.merge(theirs, on="identity")
        columns = ["solver", "name", "run", "score", "seconds", "failure", "message"]
        calls = read_table(run, "results", columns, {"solver": names or [""]})
        calls = calls.join(
            pa.table(shared[["name", "row"]]).cast(
                pa.schema([calls.schema.field("name"), ("row", pa.int64())])
            ),
            "name",
            join_type="inner",
        )
        if len(calls):
            log.info("%s gives the results of %s.", run.path.name, counted(len(names), "unchanged solver"))
        optima = {}
        if effort and before["digests"][""] == digests[""]:
            settled = shared if before["effort"] == effort and same_known else shared.dropna()
            optima = {
                str(row): None if np.isnan(best) else best
                for row, best in zip(settled["row"], settled["optimum"], strict=True)
            }
        characters = {name: before["characters"][name] for name in names}
        return cls(
            calls.drop_columns("name"),
            characters,
            summary["claims"],
            optima,
            {name: before["data"][name] for name in names},
        )

    def keep(self, folder: Path) -> None:
        """Write it into a new run's `folder`."""
        rest = json.dumps([self.characters, self.claims, self.optima, self.data])
        (folder / CHECKPOINT).mkdir(exist_ok=True)
        with replacing(folder / REUSED) as temporary:
            pq.write_table(self.calls.replace_schema_metadata({"earlier": rest}), temporary)

    def character(self, name: str) -> Character | None:
        """That of a solver whose results are at hand."""
        return Character.from_plain(self.characters[name]) if name in self.characters else None

    def fill(self, by_name: Mapping[str, Calls]) -> None:
        """Mark as done those calls of these solvers that the earlier comparison has made."""
        for name, rows in self.calls.to_pandas().groupby("solver", observed=True):
            own = by_name[str(name)]
            calls = (rows["row"] * own.runs + rows["run"]).to_numpy()
            own.scores[calls], own.seconds[calls] = rows["score"], rows["seconds"]
            own.is_done[calls], own.is_claim[calls], own.reused = True, name in self.claims, len(calls)
            failed = rows["failure"].notna().to_numpy()
            for call, *failure in zip(
                calls[failed], rows["failure"][failed], rows["message"][failed], strict=True
            ):
                own.fail(call, Failure(*failure))
