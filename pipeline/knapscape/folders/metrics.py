"""`metrics.jsonl`: a run's curves, one line a step. MLflow is filled from this file."""

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

METRICS = "metrics.jsonl"


def read_metrics(folder: Path, offset: int = 0) -> tuple[list[dict[str, Any]], int]:
    """The whole lines from byte `offset` on, and the offset that follows them."""
    try:
        with (folder / METRICS).open("rb") as file:
            file.seek(offset)
            content = file.read()
    except FileNotFoundError:
        return [], offset
    end = content.rfind(b"\n") + 1
    lines = []
    for line in content[:end].splitlines():
        # A power cut can leave a line of zeros. A resumed run logs that step again.
        with suppress(ValueError):
            lines.append(json.loads(line))
    return lines, offset + end


class MetricsFile:
    """Appends steps, leaving out those that an earlier attempt wrote."""

    def __init__(self, folder: Path) -> None:
        lines, end = read_metrics(folder)
        self._seen = {(line["child"], line["step"], name) for line in lines for name in line["metrics"]}
        self._file = (folder / METRICS).open("ab", buffering=0)
        self._file.truncate(end)

    def log(self, step: int, metrics: Mapping[str, float], child: str | None) -> None:
        """Append the finite values that this step does not have yet."""
        new = {
            name: float(value)
            for name, value in metrics.items()
            if (child, step, name) not in self._seen and math.isfinite(value)
        }
        if new:
            self._seen.update((child, step, name) for name in new)
            line = {"child": child, "step": int(step), "time": round(time.time(), 3), "metrics": new}
            self._file.write(json.dumps(line).encode() + b"\n")

    def close(self) -> None:
        """Close the file."""
        self._file.close()
