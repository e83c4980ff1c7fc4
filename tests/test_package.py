import subprocess
import sys

from hatchling.builders.wheel import WheelBuilder

from tests.samples import ROOT


def test_the_wheel_holds_a_whole_project(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    subprocess.run(
        [sys.executable, "-m", "fewbits", "init", "../new"], cwd=tmp_path / "site", check=True
    )
    for name in (
        "dvc.yaml",
        "stages/report.py",
        "fewbits/report/templates/index.html",
        ".dvc/config",
        "data/text/shakespeare.txt",
        "data/photos/CREDITS.csv",
    ):
        assert (tmp_path / "new" / name).read_bytes() == (ROOT / name).read_bytes()
    assert (tmp_path / "site/fewbits/project").is_dir()
    assert not (tmp_path / "new/fewbits/project").exists()
