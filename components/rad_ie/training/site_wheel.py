"""Build a wheel of a site's own pipeline. Its code comes from en_rad_ie, which it requires."""

import re
import shutil
from importlib.metadata import version as installed_version
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import InvalidVersion, Version

from rad_ie.analysis.learning.extras import import_extra
from rad_ie.errors import InputError

_LOADER = '''"""en_rad_ie, adapted to one site's reports."""

from pathlib import Path

from spacy.util import load_model_from_path


def load(**overrides):
    return load_model_from_path(Path(__file__).parent / "pipeline", **overrides)
'''
_PROJECT = """
[project]
name = "{package}"
version = "{version}"
description = "en_rad_ie, adapted to one site's reports"
requires-python = ">=3.11"
dependencies = ["en_rad_ie>={required}"]
# The weights have seen patients' reports, and PyPI refuses a wheel with this classifier.
classifiers = ["Private :: Do Not Upload"]

[project.entry-points.spacy_models]
{package} = "{package}"

[tool.hatch.build.targets.wheel]
packages = ["{package}"]
ignore-vcs = true
"""


class SiteWheel:
    """Making one checks all that it can, so that no training is lost to a bad name."""

    def __init__(self, name: str, version: str) -> None:
        if not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", name):
            raise InputError("--name must be lower-case letters and digits, with _ between words.")
        try:
            self.version = str(Version(version))
        except InvalidVersion:
            raise InputError("--version must be a version number, such as 1.0.0.") from None
        self.package = f"en_rad_ie_{name}"
        self._builder = import_extra("hatchling.builders.wheel", "train").WheelBuilder

    def build(self, pipeline: Path, output: Path) -> Path:
        with TemporaryDirectory(prefix=".draft-", dir=output) as draft:
            root = Path(draft).resolve()
            shutil.copytree(pipeline, root / self.package / "pipeline")
            (root / self.package / "__init__.py").write_text(_LOADER, encoding="utf-8")
            project = _PROJECT.format(
                package=self.package, version=self.version, required=installed_version("en_rad_ie")
            )
            (root / "pyproject.toml").write_text(project, encoding="utf-8")
            (wheel,) = self._builder(str(root)).build(
                directory=str(output.resolve()), versions=["standard"]
            )
        return output / Path(wheel).name
