"""The ordinary user of the test cluster, and the way to a checkout and an interpreter that are root's."""

import os
import shlex
import stat
import sys
from pathlib import Path

import knapscape

ID = 4242
PASSWD = f"root:x:0:0::/root:/bin/bash\nuser:x:{ID}:{ID}::{{home}}:/bin/bash\n"
GROUP = f"root:x:0:\nuser:x:{ID}:\n"
AS_USER = ("setpriv", f"--reuid={ID}", f"--regid={ID}", "--clear-groups")

COVER = """
cover() {
    folder=$1 && shift
    original=$(mktemp --directory --tmpdir=/run)/original
    mkdir "$original"
    mount --rbind "$folder" "$original"
    mount -t tmpfs -o mode=755 none "$folder"
    for name; do
        if [ -L "$original/$name" ]; then
            cp --no-dereference "$original/$name" "$folder"
        else
            if [ -d "$original/$name" ]; then mkdir "$folder/$name"; else touch "$folder/$name"; fi
            mount --rbind "$original/$name" "$folder/$name"
        fi
    done
}
"""


def give(folder):
    """Make `folder` and all that it holds the user's."""
    for path in (folder, *folder.rglob("*")):
        os.chown(path, ID, ID)
    return folder


def opening_script():
    """Shell lines that let the user reach Python and the package, in a private mount namespace.

    Each closed folder on the way, such as /root, is covered by an open one that holds only what is needed.
    The real folders keep their modes.
    """
    needed = _needed()
    lines = [COVER]
    for folder in sorted({each.resolve() for path in needed for each in (path, *path.parents)}):
        if folder.is_dir() and ~folder.stat().st_mode & (stat.S_IROTH | stat.S_IXOTH):
            names = [
                entry.name
                for entry in folder.iterdir()
                if any(path.is_relative_to(entry) or entry.is_relative_to(path) for path in needed)
            ]
            lines.append(shlex.join(["cover", str(folder), *names]))
    return "\n".join(lines) + "\n"


def _needed():
    links = [Path(sys.executable)]
    while links[-1].is_symlink():
        links.append(links[-1].parent / links[-1].readlink())
    paths = [*links, Path(sys.prefix), Path(sys.base_prefix), Path(knapscape.__file__).parents[1]]
    return {*paths, *(path.resolve() for path in paths)}
