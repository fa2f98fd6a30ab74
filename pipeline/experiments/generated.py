"""Running the passes that a run reports, and writing their instances and coverage."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.config.compose import to_dict
from pipeline.experiments.passes import Setup, run_pass
from pipeline.experiments.session import Session
from pipeline.files import replacing
from pipeline.kernels.seeds import seed_for
from pipeline.problems.knapsack.genome import items_of
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.reports.advice import advice_without_wins
from pipeline.reports.relatives import generated_name
from pipeline.runtime.tasks import Result, Task
from pipeline.search.coverage import Footprint, pooled
from pipeline.search.descriptor import Descriptor
from pipeline.search.fused.search import gaps_of
from pipeline.search.parameters import MEASURES

_WHOLE_FEATURES = FEATURES[:5]

log = logging.getLogger(__name__)


def generate_instances(
    session: Session, setup: Setup, descriptors: Mapping[str, Sequence[Descriptor]]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Run each label's descriptors, one a pass, on the same seeds. The first label's instances are kept.

    Returns the headline figures of those instances, and the table of all passes.
    """
    kept = next(iter(descriptors))
    passes = [(label, repeat) for label, each in descriptors.items() for repeat in range(len(each))]
    threads, cpus = session.tasks.width(len(setup.portfolio), len(passes))

    def task(label: str, repeat: int) -> Task:
        seed, store = seed_for(session.config.seed, "pass", repeat), label == kept and setup.search.store
        arguments = (setup, descriptors[label][repeat], seed, threads, store)
        return Task(f"pass/{label}/{repeat}", run_pass, arguments, cpus)

    rows, footprints = [], []
    results = session.tasks.map(task(*entry) for entry in passes)
    with _instance_writer(session, setup) as write, session.progress("Generating", len(passes)) as advance:
        for (label, repeat), result in zip(passes, results, strict=True):
            footprint = Footprint(*(result[name] for name in MEASURES))
            wins = {
                f"wins_{name}": count for name, count in zip(setup.portfolio, result["wins"], strict=True)
            }
            rows.append({"descriptor": label, "repeat": repeat, **footprint.counts(), **wins})
            if label == kept:
                footprints.append(footprint)
                session.log(repeat, {f"pass/{name}": count for name, count in footprint.counts().items()})
            if "genomes" in result:
                write(repeat, result)
            advance()

    table = pd.DataFrame(rows)
    write_table(session, "passes", table)
    headlines = _headlines(setup, table[table["descriptor"] == kept], footprints)
    if losers := [name for name, count in headlines["wins"].items() if count == 0]:
        advice = advice_without_wins(to_dict(session.config))
        log.warning("No instance was found that %s wins. %s", " or ".join(losers), advice)
    return headlines, table


def write_table(session: Session, name: str, table: pd.DataFrame) -> None:
    """Write `name`.parquet to the run folder."""
    with replacing(session.path / f"{name}.parquet") as temporary:
        table.to_parquet(temporary, index=False)


def mean_coverage(passes: pd.DataFrame) -> dict[str, float]:
    """Each measure's mean over the rows of a table of passes."""
    return {name: float(passes[name].mean()) for name in MEASURES}


def _headlines(setup: Setup, passes: pd.DataFrame, footprints: Iterable[Footprint]) -> dict[str, Any]:
    wins = {name: int(passes[f"wins_{name}"].sum()) for name in setup.portfolio}
    return {
        "portfolio": setup.portfolio,
        "instances": sum(wins.values()),
        "wins": wins,
        "coverage": pooled(footprints).counts(),
        "per_pass": mean_coverage(passes),
        "ceilings": setup.grid.ceilings(len(setup.portfolio)),
        "ranges": dict(zip(FEATURES, setup.grid.ranges.tolist(), strict=True)),
        "bins_per_feature": setup.grid.bins,
    }


@contextmanager
def _instance_writer(session: Session, setup: Setup) -> Iterator[Callable[[int, Result], None]]:
    """Writes a pass at a time, so that the driver's memory does not grow with `search.repeats`."""
    score_type = pa.int64() if set(setup.portfolio) <= set(HEURISTICS) else pa.float64()
    schema = pa.schema(
        [
            ("name", pa.string()),
            ("target", pa.string()),
            ("repeat", pa.int64()),
            *((name, pa.int64() if name in _WHOLE_FEATURES else pa.float64()) for name in FEATURES),
            *((f"profit_{name}", score_type) for name in setup.portfolio),
            ("gap", score_type),
            *((name, pa.list_(pa.int32())) for name in ("profits", "weights")),
        ]
    )
    # By default every column would try a dictionary and keep statistics, which takes half as long again.
    few_values = ["target", "profits.list.element", "weights.list.element"]
    with (
        replacing(session.path / "instances.parquet") as temporary,
        pq.ParquetWriter(
            temporary, schema, use_dictionary=few_values, write_statistics=schema.names[:-2]
        ) as writer,
    ):
        yield lambda repeat, result: writer.write_table(
            pa.table(_columns(setup, repeat, result), schema=schema)
        )


def _columns(setup: Setup, repeat: int, result: Result) -> list[Any]:
    values, wins, items = result["values"], result["wins"], setup.knapsack.items
    by_target = np.split(values[:, len(FEATURES) :], np.cumsum(wins)[:-1])
    offsets = np.arange(len(values) + 1, dtype=np.int32) * items
    return [
        [
            generated_name(name, repeat, at)
            for name, count in zip(setup.portfolio, wins, strict=True)
            for at in range(count)
        ],
        np.repeat(np.array(setup.portfolio, object), wins),
        np.full(len(values), repeat),
        *values.T,
        np.concatenate([gaps_of(scores, target) for target, scores in enumerate(by_target)]),
        *(
            pa.ListArray.from_arrays(offsets, part.astype(np.int32).ravel())
            for part in items_of(result["genomes"], items)
        ),
    ]
