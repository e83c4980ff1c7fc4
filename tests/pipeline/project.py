"""A real DVC project with tiny params, on data with awkward names."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import yaml

from fewbits import params
from fewbits.experiments.scaffold import create_project
from tests.samples import DIGITS, PLAYS, photo, saved

MARKUP = "<img src=x onerror=alert(1)>"
FOREIGN = f"=far {MARKUP}|$_$"
VARIABLES = {
    f"GIT_{who}_{what}": "test@localhost"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}
VARIABLES["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
TINY = """
run.threads=1 text.model.hidden=8 text.train.steps=8 text.sample.length=9 text.split.ood_files=*far*
digits.betas=[1.0,0.1] digits.z_channels=[1] digits.model.width=4 digits.train.steps=8
digits.train.batch=8 photos.betas=[0.01] photos.z_channels=[8] photos.model.width=4
photos.model.prior_width=4 photos.train.steps=8 lossless.max_errors=[0] lossless.train.steps=8
lossless.train.samples=9000
"""


class Project:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, folder):
        """Text and digits lie inside the project, and photographs outside it."""
        create_project(root := folder / "project")
        for place in (root / "my téxt", folder / "my phötos"):
            place.mkdir()
        (root / "my téxt/a.txt").write_bytes(PLAYS[:8000])
        (root / f"my téxt/{FOREIGN}.txt").write_text(f"</pre></script>{MARKUP} & SECRET")
        np.save(root / "data/digits.npy", DIGITS[:100])
        for n in range(6):
            (folder / f"my phötos/{n}.PNG").write_bytes(saved(photo(60 + n, 70)))
        project = cls(root)
        data = (
            "text.data=my téxt",
            "digits.data=data/digits.npy",
            *(f"{branch}.data={folder}/my phötos" for branch in ("photos", "lossless")),
        )
        project.set(*TINY.split(), *data)
        project.run("dvc", "repro")
        project.commit()
        return project

    def copy(self, root):
        return Project(shutil.copytree(self.root, root))

    def start(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.root,
            env=os.environ | VARIABLES,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, fails=False):
        with self.start(*command) as process:
            output = process.stdout.read()
        assert fails is None or bool(process.returncode) == fails, output
        return output

    def repro(self, *arguments):
        """The stages that really ran."""
        return re.findall("Running stage '(.*)':", self.run("dvc", "repro", *arguments))

    def set(self, *settings):
        path = self.root / "params.yaml"
        path.write_text(
            yaml.safe_dump(params.load(path, settings).model_dump(), allow_unicode=True)
        )

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message=Record a run")

    def read(self, name):
        return (self.root / name).read_bytes()

    def summary(self):
        return json.loads(self.read("metrics/summary.json"))

    def betas(self):
        rows = pandas.read_csv(self.root / "metrics/images.csv")
        return set(rows[rows.set == "digits"].beta.dropna())

    def is_current(self):
        return json.loads(self.run("dvc", "status", "--json")) == {}
