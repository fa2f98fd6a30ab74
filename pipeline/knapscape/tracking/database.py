"""The local MLflow database, a SQLite file with its artifacts in a folder beside it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

SQLITE = "sqlite:///"
_ARTIFACTS = "mlflow-artifacts"


def file_of(uri: str) -> Path:
    """The file that a SQLite URI names. A query is no part of its name."""
    return Path(uri.removeprefix(SQLITE).partition("?")[0])


def artifacts_of(database: Path) -> Path:
    """The folder that holds a database's artifacts."""
    return database.absolute().with_name(_ARTIFACTS)


def create(database: Path) -> None:
    """Create the tables under another name first: MLflow cannot open a database that it left half made."""
    from mlflow import MlflowClient

    draft = database.with_name(f"{database.name}.partial")
    for leftover in (draft, Path(f"{draft}-journal")):
        leftover.unlink(missing_ok=True)
    MlflowClient(f"{SQLITE}{draft}").search_experiments(max_results=1)
    draft.replace(database)


def follow_move(database: Path) -> None:
    """Point the database at the artifacts that lie beside it now.

    MLflow stores absolute paths, and has no call that changes them. They go stale when the project is moved
    or copied, and whenever a container and its host take turns. Artifacts that exist only at the old place
    stay there.
    """
    here = artifacts_of(database).as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            for (old,) in connection.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
                before, found, inner = (old or "").rpartition(f"/{_ARTIFACTS}")
                new = here + inner
                is_ours = found and before.startswith("file:") and inner[:1] in ("", "/")
                if is_ours and new != old and (table == "experiments" or _exists(new) or not _exists(old)):
                    connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))


def _exists(uri: str) -> bool:
    return os.path.isdir(unquote(urlsplit(uri).path))  # noqa: PTH112  (Path.is_dir raises if it may not look)
