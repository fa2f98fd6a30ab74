import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_that_the_command_reads(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
        packed = set(archive.namelist())
    for folder, prefix in (
        ("knapscape", ""),
        ("pipeline", ""),
        ("conf", "pipeline/"),
        ("slurm", "pipeline/"),
    ):
        files = [
            path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts
        ]
        assert {f"{prefix}{path.relative_to(ROOT)}" for path in files} <= packed

    code = "import pipeline.config.catalogue as c, pipeline.cli.main as m; print(c.CONF); exit(m.main())"
    command = [sys.executable, "-c", code, "submit", "evolve", "preset=quick", "--dry-run"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.startswith(f"{tmp_path / 'pipeline/conf'}\n#!")
