"""The MLflow experiments that hold a user's runs: finding a run in them, and choosing one for a new run.

Only helper processes import this module.
"""

import getpass
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any

from knapscape.credentials import Uri
from knapscape.errors import RunError

ID_TAG = "knapscape.id"
"""The tag by which a folder's run is known."""

_DEFAULT_NAME = "knapscape"
_HOLDS_RUNS = "knapscape.holds_runs"
"""The tag of each experiment that has been chosen. A run is sought in these, not all over a large server."""


def chosen_name(name: str | None) -> str | None:
    """`name`, else `MLFLOW_EXPERIMENT_NAME`, else None for the default."""
    return name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or None


class Experiments:
    """Those of the server or database at `uri`. A new one keeps its artifacts at `location`, if given."""

    def __init__(self, client: Any, uri: str, location: str | None) -> None:
        self._client, self._uri, self._location = client, uri, location
        self._chosen: dict[str | None, str] = {}
        self._is_writable: dict[str, bool] = {}

    def runs(self, query: str, deleted: bool = False) -> Iterator[Any]:
        """The runs that match `query`, the latest first, without those that this user may only read."""
        from mlflow.entities import ViewType

        experiments = self._holding_runs()
        if not experiments:
            return
        view = ViewType.DELETED_ONLY if deleted else ViewType.ACTIVE_ONLY
        for run in _every_page(partial(self._client.search_runs, experiments, query, view)):
            if ID_TAG in run.data.tags and self._may_change(run):
                yield run

    def with_latest_run(self) -> str | None:
        """The id of the experiment that holds this user's latest run, if there is one."""
        return next((run.info.experiment_id for run in self.runs("")), None)

    def choose(self, name: str | None) -> str:
        """The id of the experiment `chosen_name(name)`, which is created if need be."""
        if name not in self._chosen:
            self._chosen[name] = self._first_usable(chosen_name(name))
        return self._chosen[name]

    def _holding_runs(self) -> list[str]:
        """Their ids, deleted or not. Earlier releases used the default name, and no tag."""
        from mlflow.entities import ViewType

        found = set()
        for query in (f"name = '{_DEFAULT_NAME}'", f"tags.`{_HOLDS_RUNS}` = 'true'"):
            search = partial(self._client.search_experiments, ViewType.ALL, filter_string=query)
            found |= {experiment.experiment_id for experiment in _every_page(search)}
        return sorted(found)

    def _may_change(self, run: Any) -> bool:
        """Ask by a change that changes nothing. MLflow checks the permission first, even of a deleted run."""
        from mlflow.exceptions import MlflowException

        experiment = run.info.experiment_id
        if experiment not in self._is_writable and Uri.parse(self._uri).is_server:
            try:
                self._client.set_tag(run.info.run_id, ID_TAG, run.data.tags[ID_TAG])
            except MlflowException as error:
                self._is_writable[experiment] = not _is_refusal(error)
        return self._is_writable.setdefault(experiment, True)

    def _first_usable(self, wanted: str | None) -> str:
        from mlflow.exceptions import MlflowException

        for name in [wanted] if wanted else self._default_names():
            try:
                return self._open(name)
            except MlflowException as error:
                if not _is_refusal(error):
                    raise
        raise RunError(f"you may not write to the experiment {name!r}: name another in tracking.experiment")

    def _default_names(self) -> Iterator[str]:
        """On a server with permissions, the usual name belongs to whoever came first."""
        yield _DEFAULT_NAME
        yield f"{_DEFAULT_NAME}-{self._user()}"

    def _user(self) -> str:
        """The account on the server, or else on this machine. The name in a URI may be a secret token."""
        from mlflow.utils.credentials import get_default_host_creds
        from mlflow.utils.rest_utils import http_request

        with suppress(ValueError, KeyError):  # a server with another kind of login has no such page
            answer = http_request(get_default_host_creds(self._uri), "/api/2.0/mlflow/users/current", "GET")
            return answer.json()["user"]["username"]
        return getpass.getuser()

    def _open(self, name: str) -> str:
        """Find or create the experiment. Tagging it also shows whether this user may write to it."""
        from mlflow.exceptions import MlflowException

        experiment = self._client.get_experiment_by_name(name)
        if experiment is not None and experiment.lifecycle_stage == "deleted":
            self._free_name_of(experiment)
            experiment = None
        if experiment is None:
            try:
                return self._client.create_experiment(name, self._location, {_HOLDS_RUNS: "true"})
            except MlflowException:
                experiment = self._client.get_experiment_by_name(name)  # another run may have been quicker
                if experiment is None:
                    raise
        self._client.set_experiment_tag(experiment.experiment_id, _HOLDS_RUNS, "true")
        return experiment.experiment_id

    def _free_name_of(self, deleted: Any) -> None:
        """Rename a deleted experiment, which stays deleted with all its runs.

        MLflow keeps a deleted experiment's name reserved, and renames only an active one. Restoring an
        experiment also restores every run in it, so it is deleted again at once.
        """
        number = deleted.experiment_id
        self._client.restore_experiment(number)
        try:
            self._client.rename_experiment(number, f"{deleted.name[:200]} (deleted, {number})")
            self._client.set_experiment_tag(number, _HOLDS_RUNS, "true")
        finally:
            self._client.delete_experiment(number)


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def _is_refusal(error: Any) -> bool:
    return error.get_http_status_code() == HTTPStatus.FORBIDDEN
