"""Run a program, show what it prints, and stop it on Cancel."""

from __future__ import annotations

import os
import re
import subprocess
import threading
from queue import Empty, Queue

from qgis.core import QgsProcessingException, QgsProcessingFeedback

# These would lead another Python to QGIS's own libraries and data.
_OF_QGIS = re.compile(r"PYTHON(HOME|PATH|STARTUP)|PROJ_\w+|GDAL_\w+|GEOTIFF_CSV|VIRTUAL_ENV")
_PROGRESS = re.compile(r"progress ([\d.]+) (.*)")
_SECONDS_TO_STOP = 5


def run(arguments: list[str], feedback: QgsProcessingFeedback) -> tuple[int, list[str]]:
    """The exit code and the lines printed. No shell is involved, so arguments stay as they are."""
    environment = {
        name: value for name, value in os.environ.items() if not _OF_QGIS.fullmatch(name)
    }
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment | {"GEOGRID_PROGRESS": "lines", "PYTHONUTF8": "1"},
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        return 127, [f"{arguments[0]} cannot be run: {error.strerror}."]
    printed: Queue[str | None] = Queue()
    threading.Thread(target=_read, args=(process, printed), daemon=True).start()
    lines, step = [], ""
    while not feedback.isCanceled():
        try:
            if (line := printed.get(timeout=0.1)) is None:
                return process.wait(), lines
        except Empty:
            continue
        if progress := _PROGRESS.fullmatch(line):
            feedback.setProgress(100 * float(progress[1]))
            if progress[2] != step:
                feedback.setProgressText(step := progress[2])
        else:
            lines.append(line)
            if not line.startswith("Error: "):
                feedback.pushInfo(line)
    _stop(process)
    raise QgsProcessingException("Stopped.")


def _read(process: subprocess.Popen[str], printed: Queue[str | None]) -> None:
    assert process.stdout
    with process.stdout as lines:
        for line in lines:
            printed.put(line.rstrip())
    printed.put(None)


def _stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
