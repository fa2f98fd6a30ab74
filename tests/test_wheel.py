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
        ("pipeline/knapscape", "knapscape"),
        ("conf", "knapscape/conf"),
        ("slurm", "knapscape/slurm"),
    ):
        files = [
            path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts
        ]
        assert {f"{prefix}/{path.relative_to(ROOT / folder)}" for path in files} <= packed

    assert {name.partition("/")[0] for name in packed if ".dist-info" not in name} == {"knapscape"}
    (tmp_path / "pipeline.py").write_text("raise SystemExit('a file of the user was imported')")
    code = "import knapscape.files as c, knapscape.commands.main as m; print(c.CONF); exit(m.main())"
    command = [sys.executable, "-c", code, "submit", "evolve", "preset=quick", "--dry-run"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.startswith(f"{tmp_path / 'knapscape/conf'}\n#!")
