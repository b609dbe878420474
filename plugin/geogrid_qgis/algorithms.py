"""A job as a Processing algorithm."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingLayerPostProcessorInterface,
)

from .environment import find_command
from .jobs import Job, Parameter
from .parameters import Values, definition
from .process import run

_INPUTS = (
    Parameter("input", "any layer", "Input layer", "Points, or polygons with a population."),
    Parameter("input-raster", "raster", "Or a raster", "A GeoTIFF of people per pixel."),
    Parameter(
        "input-file", "file", "Or a file", "Any that geogrid reads, such as GPX, CSV or a zip."
    ),
)
_OF_TRACES = ("habits", "flows")
# The layers that a GeoPackage gets beside a result, which are loaded with it.
_BESIDE = {"coverage": ("stations", "unserved"), "flows": ("areas",)}


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Processing does not apply the style that is saved with a file."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        layer.loadDefaultStyle()


# Processing owns a post-processor, but its Python half must be kept alive here.
_STYLERS: list[_Styler] = []


class JobAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job
        self.inputs = [p for p in _INPUTS if p.kind != "raster" or job.command not in _OF_TRACES]
        self.output = Parameter("output", "layer out", job.label, "The result.", is_required=True)

    def createInstance(self) -> JobAlgorithm:
        return JobAlgorithm(self.job)

    def name(self) -> str:
        return self.job.command

    def displayName(self) -> str:
        return self.job.label

    def shortHelpString(self) -> str:
        usual = (p for p in (*self.inputs, *self.job.own) if not p.is_advanced)
        return "\n".join([self.job.help, *(f"<b>{p.label}</b>: {p.help}" for p in usual)])

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in (*self.inputs, self.output, *self.job.parameters):
            self.addParameter(definition(parameter))

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        if (command := find_command()) is None:
            raise QgsProcessingException(
                'geogrid is not set up yet. Run "Set up geogrid" in the toolbox, or geogrid:setup.'
            )
        with TemporaryDirectory(prefix="geogrid-") as folder:
            values = Values(self, parameters, context, Path(folder))
            inputs = [p for p in self.inputs if parameters.get(p.name)]
            if len(inputs) != 1:
                raise QgsProcessingException("Give one input: a layer, a raster or a file.")
            source = values.whole_file(_INPUTS[0]) or ["--", *values.of(inputs[0])]
            given = {p: values.of(p) for p in (self.output, *self.job.parameters)}
            outputs = {
                p.name: own[0] for p, own in given.items() if own and p.kind.endswith(" out")
            }
            has_other_layers = Path(outputs["OUTPUT"]).exists()
            options = [_argument(p, value) for p, own in given.items() for value in own]
            code, lines = run([command, self.name(), *options, "--overwrite", *source], feedback)
        if code:
            message = "".join(lines[-1:]).removeprefix("Error: ")
            labels = {f"--{p.flag}": f'"{p.label}"' for p in self.job.parameters}
            raise QgsProcessingException(
                re.sub(r"--[a-z\d-]+", lambda flag: labels.get(flag[0], flag[0]), message)
            )
        self._load_styled(outputs, context, has_other_layers)
        return outputs

    def _load_styled(self, outputs: dict[str, str], context: Any, has_other_layers: bool) -> None:
        path, layers = outputs["OUTPUT"], context.layersToLoadOnCompletion()
        if path.lower().endswith(".gpkg"):
            if has_other_layers:
                outputs["OUTPUT"] = f"{path}|layername={self.job.layer}"
            if path in layers:
                main = layers[outputs["OUTPUT"]] = layers.pop(path)
                for name in _BESIDE.get(self.name(), ()):
                    details = QgsProcessingContext.LayerDetails(name.title(), main.project, name)
                    details.forceName = True
                    layers[f"{path}|layername={name}"] = details
        context.setLayersToLoadOnCompletion(layers)
        for source in (
            source for source in layers if source.split("|")[0] in {path, *outputs.values()}
        ):
            _STYLERS.append(_Styler())
            context.layerToLoadOnCompletionDetails(source).setPostProcessor(_STYLERS[-1])


def _argument(parameter: Parameter, value: str) -> str:
    """One item for an option and its value, so that no value is taken for an option."""
    if parameter.flag == "count-rows":
        return "--weight=none"
    return f"--{parameter.flag}" if parameter.kind == "switch" else f"--{parameter.flag}={value}"
