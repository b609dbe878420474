"""Where the geogrid command is, and the algorithm that installs it in an environment of its own.

QGIS's own Python lacks some of what geogrid needs, and has other versions of the rest.
"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterFile,
    QgsSettings,
)

from .process import run

_SETTING = "geogrid/command"
_HERE = Path(__file__).parent
_BY_HAND = "Or install geogrid yourself, as its README says, and give its geogrid command here."


def find_command() -> str | None:
    """The command that GEOGRID_COMMAND or the set-up names, or else that on the PATH."""
    named = os.environ.get("GEOGRID_COMMAND") or QgsSettings().value(_SETTING, "")
    return shutil.which(named or "geogrid")


class SetUp(QgsProcessingAlgorithm):
    def name(self) -> str:
        return "setup"

    def displayName(self) -> str:
        return "Set up geogrid"

    def createInstance(self) -> SetUp:
        return SetUp()

    def shortHelpString(self) -> str:
        return (
            "Run this once, and again after updating the plug-in. With nothing filled in, it makes"
            " a Python environment in your QGIS profile, and downloads what geogrid needs into it:"
            " about 1 GB on disk. If geogrid is installed already, give its command instead."
        )

    def initAlgorithm(self, configuration: Any = None) -> None:
        labels = {"COMMAND": "An existing geogrid command", "PYTHON": "Python 3.11 or later to use"}
        for name, label in labels.items():
            self.addParameter(
                QgsProcessingParameterFile(name, label, optional=True, fileFilter="All files (*)")
            )
        self.addOutput(QgsProcessingOutputString("GEOGRID", "The geogrid command"))

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        command, python = (
            self.parameterAsFile(parameters, n, context) for n in ("COMMAND", "PYTHON")
        )
        command = command or _install(python or _find_python(), feedback)
        code, lines = run([command, "--version"], feedback)
        if code or not any(line.startswith("geogrid ") for line in lines):
            raise QgsProcessingException(
                f"{command} is no working geogrid command. It is in the bin or Scripts folder of"
                " the Python environment that geogrid was installed in."
            )
        QgsSettings().setValue(_SETTING, command)
        feedback.pushInfo("geogrid is ready.")
        return {"GEOGRID": command}


def _find_python() -> str:
    own = [str(Path(sys.prefix, name)) for name in ("python.exe", "bin/python3")]
    others = ["python3", *(f"python3.{minor}" for minor in range(14, 10, -1)), "py", "python"]
    check = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))"
    for python in filter(None, map(shutil.which, own + others)):
        if run([python, "-c", check], QgsProcessingFeedback(False))[0] == 0:
            return python
    raise QgsProcessingException(
        "No Python 3.11 or later with venv was found. Install one from python.org (on Debian or"
        f" Ubuntu, the package python3-venv), and run this again. {_BY_HAND}"
    )


def _install(python: str, feedback: QgsProcessingFeedback) -> str:
    wheel = next(_HERE.glob("geogrid-*.whl"), None)
    if wheel is None:
        raise QgsProcessingException(f"This copy of the plug-in has no geogrid wheel. {_BY_HAND}")
    folder = Path(QgsApplication.qgisSettingsDirPath(), "geogrid")
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    steps = {
        "Check that it is Python 3.11 or later, with venv.": [
            python,
            "-m",
            "venv",
            "--clear",
            str(folder),
        ],
        "Check the internet connection, any proxy, and the free disk space.": [
            *(str(scripts / "python"), "-m", "pip", "install", "--no-input", "--prefer-binary"),
            f"{wheel}[raster,excel,fit,nmea,h3]",
        ],
    }
    for done, (advice, arguments) in enumerate(steps.items()):
        feedback.setProgress(10 + 30 * done)
        code, lines = run(arguments, feedback)
        if code:
            why = "".join(lines[-1:])
            raise QgsProcessingException(f"The set-up failed: {why} {advice} {_BY_HAND}")
    return shutil.which(str(scripts / "geogrid")) or str(scripts / "geogrid")
