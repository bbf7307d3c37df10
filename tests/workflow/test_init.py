import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def project(examples):
    Path("my project").mkdir()
    shutil.copy(examples / "follows.csv", "my project/who $follows.csv")
    shutil.copy(examples / "accounts.csv", "my project")
    return "my project", "--edges", "my project/who $follows.csv", "--nodes", "accounts.csv", "--target", "left"


def test_the_project_rebuilds_only_what_a_change_touches(cli, project, tmp_path):
    cli("init --decoder mlp --epochs 1", *project)
    home = Path("my project").rename("moved")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_SITE_CACHE_DIR": str(tmp_path / "site")}

    def dvc(*words):
        return subprocess.check_output(["dvc", *words], text=True, env=environment, cwd=home)

    assert re.findall(r"Running stage '(.*)'", dvc("repro")) == ["prepare", "encode", "train"]
    assert (home / "outputs/run/metrics.json").exists()
    subprocess.check_output(["git", "init"], cwd=home)
    unignored = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard", "outputs"], cwd=home)
    assert unignored.split() == [b"outputs/.gitignore"]
    params = home / "params.yaml"
    params.write_text(params.read_text().replace("epochs: 1", "epochs: 2"))
    with (home / "who $follows.csv").open("a") as edges:
        edges.write("u1,u2\n")
    status = dvc("status")
    assert re.findall(r"(?m)^(\w+):", status) == ["prepare", "train"]
    assert "who $follows.csv" in status


def test_nothing_is_overwritten_and_bad_data_makes_no_project(cli, project):
    assert "Did you mean 'visits'" in cli.refusal("init --ignore vists", *project)
    assert len(os.listdir("my project")) == 2
    Path("my project/params.yaml").write_text("mine")
    assert "params.yaml" in cli.refusal("init", *project)
    assert (len(os.listdir("my project")), Path("my project/params.yaml").read_text()) == (3, "mine")
