"""The tables of a sweep, written as results arrive, so that the driver's memory does not grow with them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.commands.sweep.task import concatenate
from knapscape.config.schema import Config
from knapscape.constraints.parameters import LANDSCAPE, OTHER_TECHNIQUE, TECHNIQUE_NAMES, budgets
from knapscape.execution.results import Result
from knapscape.files import replacing
from knapscape.problems.knapsack.instance import offsets_of

# Building Arrow tables task by task would cost the driver more than a small task costs a worker.
BUFFER_BYTES = 4_000_000
# Of other columns nearly every value is distinct, and looking them up in a dictionary only costs time.
DICTIONARY_COLUMNS = ["instance", "strategy", "technique", "run", "budget", "rank", "rho", "c", "target"]
MEASURES = ("mean_rank", "best", "worst", "success", "gap")
_OF_THE_BEST = ("profit", "violation", "gap")


class SweepTables:
    """Turns the results of `sweep_batch`, taken in order, into Parquet files and the mean ranks.

    `catalogue` has a row per instance: `name`, and either the items or the benchmark's `rho` and `c`.
    """

    def __init__(self, folder: Path, catalogue: pa.Table, config: Config, are_several: bool) -> None:
        self.proved = 0
        self._folder, self._catalogue, self._are_several = folder, catalogue, are_several
        self._strategies, self._references = pa.array(config.strategies), pa.array(config.references)
        self._runs, self._budgets = config.ea.runs, np.array(budgets(config.ea))
        self._whole = "profits" not in catalogue.column_names or pa.types.is_integer(
            catalogue["profits"].type.value_type
        )
        self._reference_gaps = np.zeros(len(self._references))
        self._files = ExitStack()
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._buffer: list[Result] = []
        self._buffered_bytes = 0
        self._written = 0
        self._totals = np.zeros((len(MEASURES), len(self._strategies), len(self._budgets)))
        self._counts = np.zeros_like(self._totals)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The files appear when this block ends without an error."""
        with self._files:
            yield
            self._flush()

    def append(self, result: Result) -> None:
        """Add the next task's instances."""
        self._buffer.append(result)
        self._buffered_bytes += sum(array.nbytes for array in result.values())
        if self._buffered_bytes >= BUFFER_BYTES:
            self._flush()

    def mean_ranks(self) -> dict[str, dict[str, dict[str, float | None]]]:
        """Means over instances, by budget and strategy. The gap is None if no run was feasible."""
        return {
            str(budget): {
                strategy: {
                    measure: float(total / count) if count else None
                    for measure, total, count in zip(
                        MEASURES, self._totals[:, row, column], self._counts[:, row, column], strict=True
                    )
                }
                for row, strategy in enumerate(self._strategies.to_pylist())
            }
            for column, budget in enumerate(self._budgets)
        }

    def mean_reference_gaps(self) -> dict[str, float]:
        """Each reference's mean gap, over runs and instances."""
        return dict(
            zip(self._references.to_pylist(), (self._reference_gaps / self._written).tolist(), strict=True)
        )

    def _flush(self) -> None:
        if not self._buffer:
            return
        results = concatenate(self._buffer)
        self._buffer, self._buffered_bytes = [], 0
        known = self._catalogue.slice(self._written, len(results["items"]))
        self._written += len(known)
        self._write("instances", self._instances_table(known, results))
        self._write("runs", self._runs_table(known, results))
        self._write("ranks", self._ranks_table(known, results))
        self._write("solutions", self._solutions_table(known, results))
        self._write("best", self._best_table(known, results))
        if len(self._references):
            self._write("references", self._references_table(known, results))
            gaps = results["reference_gap"].reshape(len(known), len(self._references), self._runs)
            self._reference_gaps += gaps.mean(axis=2).sum(axis=0)

        self.proved += int(results["proved"].sum())
        rank = results["rank_rank"]
        measures = np.stack(
            [rank, rank == 1, results["rank_worst"], results["rank_success"], results["rank_gap"]]
        ).reshape(len(MEASURES), len(known), len(self._strategies), len(self._budgets))
        self._totals += np.nansum(measures, axis=1)
        self._counts += np.isfinite(measures).sum(axis=1)

    def _write(self, name: str, table: pa.Table) -> None:
        if name not in self._writers:
            path = self._files.enter_context(replacing(self._folder / f"{name}.parquet"))
            writer = pq.ParquetWriter(path, table.schema, use_dictionary=DICTIONARY_COLUMNS)
            self._writers[name] = self._files.enter_context(writer)
        self._writers[name].write_table(table)

    def _real(self, scaled: np.ndarray, decimals: np.ndarray) -> np.ndarray:
        """Values in the units of the user's file. They stay integers if all the sweep's values are."""
        return scaled if self._whole else scaled / 10.0**decimals

    def _instances_table(self, known: pa.Table, results: Result) -> pa.Table:
        columns: dict[str, Any] = {}
        if "profits" in results:
            sizes, capacity = results["items"], results["capacity"]
            profits, weights = (results[key].astype(np.int32) for key in ("profits", "weights"))
            columns = {"capacity": capacity, "profits": _lists(profits, sizes)}
            if self._are_several:
                constraints = np.full(len(known), capacity.shape[1])
                columns["capacity"] = _lists(capacity.ravel(), constraints)
                weights, sizes = _lists(weights, np.repeat(sizes, constraints)), constraints
            columns["weights"] = _lists(weights, sizes)
        bound = self._real(results["upper_bound"], results["decimals"])
        bound = bound.astype(float) if self._are_several else bound
        columns |= {"optimum": pa.array(bound, mask=~results["proved"]), "upper_bound": bound}
        for key, column in columns.items():
            known = known.append_column(key, pa.array(column))
        return known

    def _runs_table(self, known: pa.Table, results: Result) -> pa.Table:
        instance, strategy, run, budget = _grid(
            len(known), len(self._strategies), self._runs, len(self._budgets)
        )
        decimals, technique = results["decimals"][instance], results["run_technique"]
        # Any other technique has the name of its strategy.
        names = pa.concat_arrays([pa.array(TECHNIQUE_NAMES), self._strategies])
        return pa.table(
            {
                "instance": known["name"].take(instance),
                "strategy": self._strategies.take(strategy),
                "run": run,
                "budget": self._budgets[budget],
                "profit": self._real(results["run_profit"], decimals),
                "violation": self._real(results["run_violation"], decimals),
                "technique": names.take(technique + strategy * (technique == OTHER_TECHNIQUE)),
                **dict(zip(LANDSCAPE, results["run_landscape"].T, strict=True)),
                "gap": results["run_gap"],
            }
        )

    def _ranks_table(self, known: pa.Table, results: Result) -> pa.Table:
        instance, strategy, budget = _grid(len(known), len(self._strategies), len(self._budgets))
        decimals = results["decimals"][instance]
        cell = {
            key: known[key].take(instance) if key in known.column_names else np.full(len(instance), np.nan)
            for key in ("rho", "c")
        }
        shares = zip(TECHNIQUE_NAMES, results["rank_shares"].T, strict=True)
        return pa.table(
            {
                "instance": known["name"].take(instance),
                **cell,
                "strategy": self._strategies.take(strategy),
                "budget": self._budgets[budget],
                "success": results["rank_success"],
                "profit": self._real(results["rank_profit"], decimals),
                "violation": self._real(results["rank_violation"], decimals),
                "rank": results["rank_rank"],
                "best": results["rank_rank"] == 1,
                "worst": results["rank_worst"],
                "gap": results["rank_gap"],
                **dict(zip(LANDSCAPE, results["rank_landscape"].T, strict=True)),
                **{f"share_{technique}": share for technique, share in shares},
            }
        )

    def _solutions_table(self, known: pa.Table, results: Result) -> pa.Table:
        """Each run's final best solution, eight items a byte, as `numpy.unpackbits` reads them."""
        instance, strategy, run = _grid(len(known), len(self._strategies), self._runs)
        offsets = offsets_of((results["items"][instance] + 7) // 8)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(results["solutions"])]
        return pa.table(
            {
                "instance": known["name"].take(instance),
                "strategy": self._strategies.take(strategy),
                "run": run,
                "solution": pa.Array.from_buffers(pa.large_binary(), len(run), buffers),
            }
        )

    def _best_table(self, known: pa.Table, results: Result) -> pa.Table:
        """Each instance's best solution. Of equally good ones it is the first strategy's first."""
        shape = len(known), len(self._strategies) * self._runs, len(self._budgets)
        profit, violation, gap = (results[f"run_{key}"].reshape(shape)[..., -1] for key in _OF_THE_BEST)
        best, widths = np.lexsort((-profit, violation))[:, 0], (results["items"] + 7) // 8
        starts = offsets_of(widths * shape[1])[:-1] + widths * best
        items = [
            np.flatnonzero(np.unpackbits(results["solutions"][start : start + width]))
            for start, width in zip(starts, widths, strict=True)
        ]
        chosen = np.arange(len(known)), best
        return pa.table(
            {
                "instance": known["name"],
                "strategy": self._strategies.take(best // self._runs),
                "run": best % self._runs,
                "profit": self._real(profit[chosen], results["decimals"]),
                "violation": self._real(violation[chosen], results["decimals"]),
                "gap": gap[chosen],
                "items": _lists(np.concatenate(items), list(map(len, items))),
            }
        )

    def _references_table(self, known: pa.Table, results: Result) -> pa.Table:
        instance, reference, run = _grid(len(known), len(self._references), self._runs)
        return pa.table(
            {
                "instance": known["name"].take(instance),
                "solver": self._references.take(reference),
                "run": run,
                "profit": results["reference_profit"] / 10.0 ** results["decimals"][instance],
                "gap": results["reference_gap"],
            }
        )


def _lists(values: Any, sizes: Any) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets_of(sizes), values)


def _grid(*shape: int) -> np.ndarray:
    """For every row of a flattened array of this shape, its index along each axis."""
    return np.indices(shape).reshape(len(shape), -1)
