"""The objects of a run that goes on in another process: handed in again, or left in its folder for a job."""

import pickle
import sys
from collections.abc import Mapping
from typing import Any

from knapscape.errors import InputError, require
from knapscape.execution.helper_process import import_path
from knapscape.files import replacing
from knapscape.folders.folder import Run
from knapscape.folders.record import OBJECTS
from knapscape.folders.stopped import python_call
from knapscape.folders.upgrade import unpickled
from knapscape.usercode.objects import Objects, named, names_under, received


def leave_for_job(run: Run, objects: Objects) -> None:
    """Nobody hands a job anything, so its objects wait in its folder until the run has finished."""
    if objects.by_label:
        with replacing(run.path / OBJECTS) as temporary:
            temporary.write_bytes(pickle.dumps((import_path(), objects.pickled)))


def objects_for(run: Run, keys: Mapping[str, Any], function: str = "knapscape.resume") -> Objects:
    """The objects that `run` needs to go on. `keys` may hold those of `NOUNS` again."""
    config, given = run.config, dict[str, Any]()
    for key, value in keys.items():
        names, objects = named(key, value)
        known = names_under(key, config.get(key))
        require(
            set(names) <= set(known) and set(objects) <= set(config.get("objects", ())),
            f"{run.path} began with the {key} {', '.join(map(str, known))}, not {', '.join(names)}. "
            "Hand in the same again, or start a new run.",
        )
        given |= objects
    lacking = [label for label in config.get("objects", ()) if label not in given]
    if lacking and (run.path / OBJECTS).is_file():
        folders, pickled = pickle.loads((run.path / OBJECTS).read_bytes())
        sys.path += [folder for folder in folders if folder not in sys.path]
        return Objects(received(pickled, unpickled).by_label | given)
    if lacking:
        how = python_call(run, function)
        raise InputError(f"{run.path} was made with objects: {', '.join(lacking)}. To go on: {how}")
    return Objects({label: given[label] for label in config.get("objects", ())})
