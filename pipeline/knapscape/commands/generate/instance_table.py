"""`instances.parquet` of `generate` and `evolve`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.relatives import generated_name
from knapscape.errors import require
from knapscape.execution.results import Result
from knapscape.files import replacing
from knapscape.io.stored import values_in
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
    few_values = ["target", *(f"{name}.list.element" for name in lists)]
    single = [name for name in schema.names if name not in lists]
    with (
        replacing(path) as temporary,
        pq.ParquetWriter(temporary, schema, use_dictionary=few_values, write_statistics=single) as writer,
    ):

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
    names = [
        generated_name(name, repeat, at)
        for name, count in zip(targets, wins, strict=True)
        for at in range(count)
    ]
    gaps = [
        evaluator.gaps(rows, target) for target, rows in enumerate(np.split(values, np.cumsum(wins)[:-1]))
    ]
    columns = {
        "name": pa.array(names, pa.string()),
        "target": pa.array(np.repeat(np.array(targets, object), wins), pa.string()),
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
