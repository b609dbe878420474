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
from .sources import files_behind, would_replace, written_layers

_INPUTS = (
    Parameter("input", "any layer", "Input layer", "Points, or polygons with a population."),
    Parameter("input-raster", "raster", "Or a raster", "A GeoTIFF of people per pixel."),
    Parameter(
        "input-file", "file", "Or a file", "Any that geogrid reads, such as GPX, CSV or a zip."
    ),
)
_OF_TRACES = ("habits", "trips", "flows")
# The layers that a GeoPackage gets beside a result, which are loaded with it.
_BESIDE = {"coverage": ("stations", "unserved"), "flows": ("areas",)}
_STYLED_BY_NAME = (".geojson", ".json", ".parquet", ".fgb", ".shp")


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
        usual = (p for p in (*self.inputs, *self.job.parameters) if not p.is_advanced)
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
            given = {p: values.of(p) for p in (self.output, *self.job.parameters)}
            outputs = {p: own[0] for p, own in given.items() if own and p.kind.endswith(" out")}
            existed = {path for path in outputs.values() if Path(path).expanduser().exists()}
            options = self._protect_inputs(values, outputs)
            source = values.of_input(inputs[0])
            if values.clip is not None:
                feedback.pushInfo("Left out the part of the input that lies outside the extent.")
            options += [
                _argument(p, value)
                for p, own in given.items()
                for value in own
                if p.flag != "layer" or inputs[0].kind == "file"
            ]
            code, lines = run([command, self.name(), *options, "--overwrite", *source], feedback)
        if code:
            message = "".join(lines[-1:]).removeprefix("Error: ")
            labels = {f"--{p.flag}": f'"{p.label}"' for p in self.job.parameters}
            raise QgsProcessingException(
                re.sub(r"--[a-z\d-]+", lambda flag: labels.get(flag[0], flag[0]), message)
            )
        return self._load_styled(outputs, existed, context)

    def _protect_inputs(self, values: Values, outputs: dict[Parameter, str]) -> list[str]:
        """Refuse to replace an input's file. The command cannot tell, where it gets a copy.

        Returns an option if an output's style would apply to an input of the same name.
        """
        options = set()
        for parameter in (*self.inputs, *self.job.parameters):
            layer = values.layer(parameter)
            for file in files_behind(layer, values.context) if layer is not None else ():
                for path in outputs.values():
                    if would_replace(path, file):
                        raise QgsProcessingException(
                            f'{Path(path).name} is an input, of "{parameter.label}".'
                            " Write to another file."
                        )
                    pair = Path(path).expanduser().resolve(), file.resolve()
                    is_styled = all(one.suffix.lower() in _STYLED_BY_NAME for one in pair)
                    if is_styled and pair[0].with_suffix("") == pair[1].with_suffix(""):
                        options.add("--no-style")
        return list(options)

    def _load_styled(
        self, outputs: dict[Parameter, str], existed: set[str], context: Any
    ) -> dict[str, str]:
        """Have QGIS load each output's own layers, with their styles. Return their sources."""
        asked, results = context.layersToLoadOnCompletion(), {}
        layers = {key: one for key, one in asked.items() if key not in outputs.values()}
        others, paths = set(layers), list(outputs.values())
        for parameter, path in outputs.items():
            found = {path: ""}
            if parameter.kind == "layer out" and path.lower().endswith(".gpkg"):
                names = self._layer_names(parameter, outputs)
                found = {f"{path}|layername={name}": name for name in names}
            is_alone = path not in existed and paths.count(path) == 1
            results[parameter.name] = path if is_alone else next(iter(found))
            for i, (source, name) in enumerate(found.items() if path in asked else ()):
                details = asked[path]
                if i or paths.count(path) > 1:
                    details = QgsProcessingContext.LayerDetails(name.title(), details.project, name)
                    details.forceName = True
                layers[source if i else results[parameter.name]] = details
        context.setLayersToLoadOnCompletion(layers)
        for source in layers.keys() - others:
            _STYLERS.append(_Styler())
            context.layerToLoadOnCompletionDetails(source).setPostProcessor(_STYLERS[-1])
        return results

    def _layer_names(self, parameter: Parameter, outputs: dict[Parameter, str]) -> list[str]:
        """An output's layer in its GeoPackage, and the side layers that are loaded with it."""
        path = outputs[parameter]
        if parameter == self.output:
            return written_layers(path, self.job.layer, _BESIDE.get(self.name(), ()))
        if parameter.flag == "stations" and would_replace(path, Path(outputs[self.output])):
            return written_layers(path, self.job.layer, ("stations",))[1:]
        return [parameter.flag]


def _argument(parameter: Parameter, value: str) -> str:
    """One item for an option and its value, so that no value is taken for an option."""
    if parameter.flag == "count-rows":
        return "--weight=none"
    return f"--{parameter.flag}" if parameter.kind == "switch" else f"--{parameter.flag}={value}"
