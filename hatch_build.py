"""Packs the project's own files, from which `fewbits init` makes new projects."""

import runpy

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProjectFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version == "editable":
            return
        template = runpy.run_path(f"{self.root}/fewbits/project_files.py")
        prefix = "fewbits/project/" if self.target_name == "wheel" else ""
        for path in template["listing"]():
            build_data["force_include"][str(path)] = f"{prefix}{path.relative_to(template['ROOT'])}"
