"""The environment variables that keep Ray and MLflow quiet, light and off the network."""

import site
from pathlib import Path

from knapscape.kernels.cache import cache_root

MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # The defaults spend minutes on a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}

REAL_HOME = "KNAPSCAPE_REAL_HOME"
"""The variable that holds the user's home in a Ray that has a private one, so that tasks can have it back."""


def worker_environment() -> dict[str, str]:
    """What a process that runs tasks needs: this process's kernel cache, and one BLAS or OpenMP thread."""
    libraries = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    return {"NUMBA_CACHE_DIR": str(cache_root()), **dict.fromkeys(libraries, "1")}


def ray_environment(home: Path | None = None, *, loopback: bool = False) -> dict[str, str]:
    """The variables to add to the environment of a Ray process before it imports Ray.

    Args:
        home: A scratch folder, created here, that stands in for the user's home. A head needs one: it asks
            cloud metadata services where it is unless it finds a cluster file there.
        loopback: Listen on loopback only, which rules out other nodes.
    """
    variables = {
        **worker_environment(),
        "RAY_USAGE_STATS_ENABLED": "0",
        # `ray start` reports even that reporting is off, unless it has nowhere to report to.
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        # Without a dashboard nobody reads these, and they cost CPU on every task.
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
        "RAY_enable_timeline": "0",
        "RAY_event_stats": "0",
    }
    if home is not None:
        home.mkdir(parents=True, exist_ok=True)
        (home / "ray_bootstrap_config.yaml").write_text("{}\n", encoding="utf-8")
        variables |= {"HOME": str(home), REAL_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
    if loopback:
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return variables
