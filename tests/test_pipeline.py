import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_demo_builds_once_and_a_new_learning_rate_only_retrains(tmp_path):
    for name in ("glaudio", "pipeline"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", "dvc.*"))
    Path(".dvc").mkdir()
    for name in ("dvc.yaml", ".dvcignore", ".dvc/config"):
        shutil.copy(ROOT / name, name)
    recipe = Path("pipeline/recipes/demo/demo.yaml")
    recipe.write_text(recipe.read_text().replace("epochs: 30", "epochs: 3"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_SITE_CACHE_DIR": str(tmp_path / "site")}

    def stages_run():
        return sorted(
            re.findall(r"Running stage '(.*)'", subprocess.check_output(["dvc", "repro"], text=True, env=environment))
        )

    subprocess.run(["dvc", "config", "--local", "core.no_scm", "true"], check=True, env=environment)
    assert len(stages_run()) == 7
    assert "away from the exact wave" in Path("data/reports/demo.md").read_text()
    assert stages_run() == []
    recipe.write_text(recipe.read_text().replace("learning_rate: 0.005", "learning_rate: 1e-2"))
    assert stages_run() == ["report", "train@leapfrog", "train@spectral"]
