"""`instances.parquet` of `generate` and `evolve`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.relatives import generated_names
from knapscape.errors import require
from knapscape.execution.results import Result
from knapscape.files import replacing
from knapscape.io.stored import values_in
from knapscape.problems.compiled.genes import Genes
from knapscape.search.study import Study
from knapscape.solvers.solver import Arguments

_GROUP_BYTES = 12 * 2**20


@contextmanager
def instance_writer(study: Study, path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yield what writes the `instance_table` of one pass, so that memory does not grow with the passes."""
    nothing = {
        "values": np.empty((0, len(study.evaluator.columns))),
        "wins": np.zeros(len(study.solvers), int),
        "family": np.empty(0, int),
    }
    schema = instance_table(study, 0, nothing | study.problem.space.pack([])).schema
    # By default every column would try a dictionary and keep statistics, which takes half as long again.
    lists = [field.name for field in schema if pa.types.is_nested(field.type)]
    single, elements = [name for name in schema.names if name not in lists], "{}.list.element".format
    options: dict[str, Any] = {
        "use_dictionary": ["target", *map(elements, lists)],
        "write_statistics": single,
    }
    if isinstance(study.problem.space, Genes):  # whose table would take as long to write as to find
        options["use_dictionary"], options["compression"] = (
            ["target"],
            dict.fromkeys(set(single) - set(study.feature_names), "snappy"),
        )
        options["column_encoding"] = dict.fromkeys(map(elements, lists), "DELTA_BINARY_PACKED")
    with replacing(path) as temporary, pq.ParquetWriter(temporary, schema, **options) as writer:

        def write(table: pa.Table) -> None:
            # Encoding a group of rows takes several times its size.
            writer.write_table(table, max(1, _GROUP_BYTES * len(table) // max(table.nbytes, 1)))

        yield write


def instance_table(study: Study, repeat: int, result: Result) -> pa.Table:
    """The rows of pass number `repeat`, from what `run_pass` returned."""
    problem, evaluator, values, wins = study.problem, study.evaluator, result["values"], result["wins"]
    targets = [solver.name for solver in study.solvers]
    whole = problem.whole_scores and not any(solver.function for solver in study.solvers)
    score_type = pa.int64() if whole else pa.float64()
    types = [
        pa.int64() if feature.name in problem.space.whole_features and not feature.function else pa.float64()
        for feature in study.features
    ] + [score_type] * len(targets)
    winners = pa.array(targets).take(np.repeat(np.arange(len(targets)), wins))
    numbers = pa.array(np.concatenate(list(map(np.arange, wins))))
    gaps = [
        evaluator.gaps(rows, target) for target, rows in enumerate(np.split(values, np.cumsum(wins)[:-1]))
    ]
    columns = {
        "name": generated_names(winners, repeat, numbers),
        "target": winners,
        "repeat": pa.array(np.full(len(values), repeat)),
        **{
            name: pa.array(row, kind)
            for name, row, kind in zip(evaluator.columns, values.T, types, strict=True)
        },
        "gap": pa.array(np.concatenate(gaps), score_type),
        "family": pa.array(result["family"], pa.int64()),
    }
    for name, column in problem.space.columns(result).items():
        # A number of the instance, such as a capacity, may be a feature too. The two then share a column.
        require(
            name not in columns
            or (
                not pa.types.is_nested(column.type)
                and column.cast("double", safe=False) == columns[name].cast("double", safe=False)
            ),
            f"the feature {name} differs from the instances' value of that name: rename one of them",
        )
        columns[name] = column
    return pa.table(columns)


def instances_in(study: Study, table: pa.Table) -> list[Arguments]:
    """The instance in each row of an `instance_table`."""
    columns = [values_in(Path("instances.parquet"), table, name) for name in study.problem.parameters]
    return list(zip(*columns, strict=True))
