import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from glaudio.recipes import read_recipe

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


ENTRIES = {
    "prepare": "sources.prepare",
    "encode": "encoding.encode",
    "train": "training.train",
    "compare": "views.compare",
}


@pytest.mark.parametrize("file", ["dvc.yaml", "pipeline/dvc.yaml", "pipeline/supplied/dvc.yaml"])
def test_each_stage_depends_on_the_code_that_it_runs(file):
    imports = grimp.build_graph("glaudio", "pipeline", exclude_type_checking_imports=True, cache_dir=None)
    for name, stage in YAML(typ="safe").load(ROOT / file)["stages"].items():
        stage = stage.get("do", stage)
        words = stage["cmd"].replace("${item}", "reach").split()
        entry = words[2] if words[0] == "python" else f"glaudio.{ENTRIES[words[1]]}"
        modules = {entry, *imports.find_upstream_modules(entry), *["glaudio.cli"] * (words[0] == "glaudio")} - {
            "glaudio"
        }
        listed = [dep.replace("${item}", "reach").removesuffix(".py").replace("/", ".") + "." for dep in stage["deps"]]
        assert [module for module in modules if not f"{module}.".startswith(tuple(listed))] == [], name


def test_the_default_experiments_need_no_file_that_cannot_be_downloaded():
    groups = YAML(typ="safe").load(ROOT / "pipeline/dvc.yaml")["vars"][0]
    recipes = [recipe for group in groups.values() for recipe in group.values()]
    assert len(recipes) > 15
    assert all("dataset" in read_recipe(ROOT / f"pipeline/recipes/{recipe}.yaml")["data"] for recipe in recipes)
