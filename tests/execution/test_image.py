"""What the container's files must agree on. Building the image needs an engine and a registry."""

import re
from pathlib import Path, PurePosixPath

import yaml

ROOT = Path(__file__).parents[2]


def test_compiled_kernels_are_kept_on_the_volume():
    caches = re.findall(r"^ENV NUMBA_CACHE_DIR=(\S+)", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)
    [documented] = re.findall(r'--volume "([^"]+)"', (ROOT / "docs/clusters.md").read_text())
    [composed] = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["knapscape"][
        "volumes"
    ]
    for volume in (documented, composed):
        assert caches and PurePosixPath(caches[-1]).is_relative_to(volume.partition(":")[2])
