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
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUE_NAMES, budgets
from knapscape.execution.results import Result
from knapscape.files import replacing
from knapscape.problems.knapsack.instance import offsets_of

# Building Arrow tables task by task would cost the driver more than a small task costs a worker.
BUFFER_BYTES = 4_000_000
# Of other columns nearly every value is distinct, and looking them up in a dictionary only costs time.
DICTIONARY_COLUMNS = ["instance", "strategy", "technique", "run", "budget", "rank", "rho", "c", "target"]
MEASURES = ("mean_rank", "best", "worst", "success", "gap")

Columns = dict[str, Any]


class SweepTables:
    """Turns the results of `sweep_batch`, taken in order, into Parquet files and the mean ranks.

    `catalogue` has a row per instance: `name`, and either the items or the benchmark's `rho` and `c`.
    """

    def __init__(self, folder: Path, catalogue: pa.Table, config: Config, are_several: bool) -> None:
        self.proved = 0
        self._folder, self._catalogue, self._are_several = folder, catalogue, are_several
        self._strategies, self._references = pa.array(config.strategies), pa.array(config.references)
        self._runs, self._budgets = np.arange(config.ea.runs), np.array(budgets(config.ea))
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
        means = self._reference_gaps / self._written
        return dict(zip(self._references.to_pylist(), means.tolist(), strict=True))

    def _flush(self) -> None:
        if not self._buffer:
            return
        results = concatenate(self._buffer)
        self._buffer, self._buffered_bytes = [], 0
        known = self._catalogue.slice(self._written, len(results["items"]))
        self._written += len(known)
        self._write("instances", self._instances_table(known, results))
        self._write("runs", self._runs_table(known, results))
        ranks, solutions = self._ranks_table(known, results), self._solutions_table(known, results)
        self._write("ranks", ranks)
        self._write("solutions", solutions)
        self._write("best", self._best_table(solutions, results))
        if len(self._references):
            self._write("references", self._references_table(known, results))
            gaps = results["reference_gap"].reshape(len(known), len(self._references), -1)
            self._reference_gaps = _added(self._reference_gaps, gaps.mean(axis=2))

        self.proved += int(results["proved"].sum())
        measures = np.stack([ranks[measure.removeprefix("mean_")] for measure in MEASURES])
        measures = measures.reshape(len(MEASURES), len(known), len(self._strategies), len(self._budgets))
        self._totals = _added(self._totals, np.nan_to_num(measures).swapaxes(0, 1))
        self._counts += np.isfinite(measures).sum(axis=1)

    def _write(self, name: str, columns: Columns) -> None:
        table = pa.table(columns)
        if name not in self._writers:
            path = self._files.enter_context(replacing(self._folder / f"{name}.parquet"))
            # Without its Arrow schema, the dictionaries in `runs` are read back as plain text.
            options: Columns = {
                "store_schema": name != "runs",
                "write_statistics": False,
                "write_batch_size": 2**14,
            }
            writer = pq.ParquetWriter(path, table.schema, use_dictionary=DICTIONARY_COLUMNS, **options)
            self._writers[name] = self._files.enter_context(writer)
        self._writers[name].write_table(table)

    def _real(self, results: Result, key: str) -> np.ndarray:
        """A column in the units of the user's file. It stays integers if all the sweep's values are."""
        return results[key] if self._whole else _unscaled(results, key)

    def _instances_table(self, known: pa.Table, results: Result) -> Columns:
        columns = dict(zip(known.column_names, known.columns, strict=True))
        if "profits" in results:
            sizes, capacity = results["items"], results["capacity"]
            profits, weights = (results[key].astype(np.int32) for key in ("profits", "weights"))
            columns |= {"capacity": capacity, "profits": _lists(profits, sizes)}
            if self._are_several:
                constraints = np.full(len(known), capacity.shape[1])
                columns["capacity"] = _lists(capacity.ravel(), constraints)
                weights, sizes = _lists(weights, np.repeat(sizes, constraints)), constraints
            columns["weights"] = _lists(weights, sizes)
        bound = self._real(results, "upper_bound")
        bound = bound.astype(float) if self._are_several else bound
        return columns | {"optimum": pa.array(bound, mask=~results["proved"]), "upper_bound": bound}

    def _runs_table(self, known: pa.Table, results: Result) -> Columns:
        instances, strategies = known["name"].combine_chunks(), self._strategies
        places = (np.arange(len(names), dtype=np.int32) for names in (instances, strategies))
        labels = _product(instance=next(places), strategy=next(places), run=self._runs, budget=self._budgets)
        # Any other technique has the name of its strategy.
        codes, names = results["run_technique"], [*TECHNIQUE_NAMES, *strategies.to_pylist()]
        codes = np.where(codes < len(TECHNIQUE_NAMES), codes, len(TECHNIQUE_NAMES) + labels["strategy"])
        techniques = pa.array(names).dictionary_encode().take(codes)
        return labels | {
            "instance": instances.dictionary_encode().take(labels["instance"]),
            "strategy": strategies.dictionary_encode().take(labels["strategy"]),
            "profit": self._real(results, "run_profit"),
            "violation": self._real(results, "run_violation"),
            "technique": techniques,
            **dict(zip(LANDSCAPE, results["run_landscape"].T, strict=True)),
            "gap": results["run_gap"],
        }

    def _ranks_table(self, known: pa.Table, results: Result) -> Columns:
        labels = _product(instance=np.arange(len(known)), strategy=self._strategies, budget=self._budgets)
        instance = labels.pop("instance")
        cell = {
            key: known[key].take(instance) if key in known.column_names else np.full(len(instance), np.nan)
            for key in ("rho", "c")
        }
        shares = zip(TECHNIQUE_NAMES, results["rank_shares"].T, strict=True)
        return {
            "instance": known["name"].take(instance),
            **cell,
            **labels,
            "success": results["rank_success"],
            "profit": self._real(results, "rank_profit"),
            "violation": self._real(results, "rank_violation"),
            "rank": results["rank_rank"],
            "best": results["rank_rank"] == 1,
            "worst": results["rank_worst"],
            "gap": results["rank_gap"],
            **dict(zip(LANDSCAPE, results["rank_landscape"].T, strict=True)),
            **{f"share_{technique}": share for technique, share in shares},
        }

    def _solutions_table(self, known: pa.Table, results: Result) -> Columns:
        """Each run's final best solution, eight items a byte, as `numpy.unpackbits` reads them."""
        labels = _product(instance=known["name"], strategy=self._strategies, run=self._runs)
        widths = np.repeat((results["items"] + 7) // 8, len(self._strategies) * len(self._runs))
        buffers = [None, pa.py_buffer(offsets_of(widths)), pa.py_buffer(results["solutions"])]
        return labels | {"solution": pa.Array.from_buffers(pa.large_binary(), len(widths), buffers)}

    def _best_table(self, solutions: Columns, results: Result) -> Columns:
        """Each instance's best solution. Of equally good ones it is the first strategy's first."""
        shape = len(results["items"]), -1, len(self._budgets)
        profit, violation = (results[key].reshape(shape)[..., -1] for key in ("run_profit", "run_violation"))
        # The rows of each instance's best run: in solutions.parquet, and at the last budget in runs.parquet.
        best = np.arange(len(profit)) * profit.shape[1] + np.lexsort((-profit, violation))[:, 0]
        last = (best + 1) * len(self._budgets) - 1
        columns = {key: column.take(best) for key, column in solutions.items()}
        items = [
            np.flatnonzero(np.unpackbits(np.frombuffer(packed, np.uint8)))
            for packed in columns.pop("solution").to_pylist()
        ]
        return columns | {
            "profit": self._real(results, "run_profit")[last],
            "violation": self._real(results, "run_violation")[last],
            "gap": results["run_gap"][last],
            "items": _lists(np.concatenate(items), list(map(len, items))),
        }

    def _references_table(self, known: pa.Table, results: Result) -> Columns:
        labels = _product(instance=known["name"], solver=self._references, run=self._runs)
        return labels | {"profit": _unscaled(results, "reference_profit"), "gap": results["reference_gap"]}


def _added(total: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """One instance after the other, so that the rounding does not depend on how they were batched."""
    return np.concatenate([total[None], terms]).cumsum(axis=0)[-1]


def _unscaled(results: Result, key: str) -> np.ndarray:
    """A column of scaled values, which has equally many for each instance, as real ones."""
    units = 10.0 ** results["decimals"]
    return (results[key].reshape(len(units), -1) / units[:, None]).ravel()


def _lists(values: Any, sizes: Any) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets_of(sizes), values)


def _product(**axes: Any) -> Columns:
    """A row for each combination of the values of the `axes`. The last axis changes fastest."""
    places = np.indices([len(axis) for axis in axes.values()], np.int32).reshape(len(axes), -1)
    return {name: axis.take(place) for (name, axis), place in zip(axes.items(), places, strict=True)}
