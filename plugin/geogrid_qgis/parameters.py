"""A job's parameters as Processing's widgets, and their values as the command's arguments."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException

from .jobs import Parameter

_TYPES = core.QgsProcessing.SourceType
_LAYERS = {
    "points": _TYPES.TypeVectorPoint,
    "polygons": _TYPES.TypeVectorPolygon,
    "any layer": _TYPES.TypeVectorAnyGeometry,
}
# The unit that the command is given with each kind of number.
_UNITS = {
    "number": "",
    "distance": "m",
    "percent": "%",
    "km2": "km2",
    "minutes": "min",
    "hours": "h",
}
_WGS84 = "EPSG:4326"
_WITH_TIMES = (".gpkg", ".geojson", ".fgb")


def definition(parameter: Parameter) -> core.QgsProcessingParameterDefinition:
    """What Processing shows for a parameter. All but a few may be left empty."""
    found = _widget(parameter)
    flags = core.QgsProcessingParameterDefinition.Flag
    if not parameter.is_required:
        found.setFlags(found.flags() | flags.FlagOptional)
    if parameter.is_advanced:
        found.setFlags(found.flags() | flags.FlagAdvanced)
    if found.isDestination():
        found.setCreateByDefault(parameter.is_required)
    found.setHelp(parameter.help)
    return found


def _widget(parameter: Parameter) -> Any:
    kind, named, detail = parameter.kind, (parameter.name, parameter.label), parameter.detail
    if kind in _LAYERS:
        return core.QgsProcessingParameterFeatureSource(*named, [_LAYERS[kind]])
    if kind == "distance":
        # With no parent layer, the user picks a unit, and Processing converts to this one.
        distance = core.QgsProcessingParameterDistance(*named, minValue=0)
        distance.setDefaultUnit(core.QgsUnitTypes.DistanceUnit.DistanceMeters)
        return distance
    if kind in _UNITS or kind == "count":
        types = core.QgsProcessingParameterNumber.Type
        whole = types.Integer if kind == "count" else types.Double
        return core.QgsProcessingParameterNumber(*named, whole, minValue=0)
    if "field" in kind:
        types = core.QgsProcessingParameterField.DataType
        wanted = types.Numeric if "number" in kind else types.Any
        return core.QgsProcessingParameterField(*named, None, detail[0], wanted, kind.endswith("s"))
    if kind == "choice":
        return core.QgsProcessingParameterEnum(*named, list(detail))
    if kind == "file out":
        formats = ";;".join(f"{suffix.upper()} files (*.{suffix})" for suffix in detail)
        return core.QgsProcessingParameterFileDestination(*named, formats)
    if kind == "file":
        return core.QgsProcessingParameterFile(*named, fileFilter="All files (*)")
    if kind == "switch":
        return core.QgsProcessingParameterBoolean(*named, False)
    return {
        "text": core.QgsProcessingParameterString,
        "crs": core.QgsProcessingParameterCrs,
        "extent": core.QgsProcessingParameterExtent,
        "raster": core.QgsProcessingParameterRasterLayer,
        "layer out": core.QgsProcessingParameterVectorDestination,
    }[kind](*named)


class Values:
    """What the user gave one run. Layers are saved in a folder, since the command reads files."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        given: dict[str, Any],
        context: QgsProcessingContext,
        folder: Path,
    ) -> None:
        self.algorithm, self.given, self.context, self.folder = algorithm, given, context, folder

    def of(self, parameter: Parameter) -> list[str]:
        """A parameter's values as text: none if it is empty, and "" for a switch that is on."""
        kind, algorithm = parameter.kind, self.algorithm
        asked = self.given, parameter.name, self.context
        if self.given.get(parameter.name) in (None, "", []):
            return []
        if kind in _LAYERS:
            return [self._saved(parameter)]
        if kind in _UNITS:
            number = f"{algorithm.parameterAsDouble(*asked):.10f}".rstrip("0").rstrip(".")
            return [number + _UNITS[kind]]
        if kind == "switch":
            return [""] * algorithm.parameterAsBool(*asked)
        if kind == "choice":
            return [parameter.detail[algorithm.parameterAsEnum(*asked)]]
        if kind == "crs":
            crs = algorithm.parameterAsCrs(*asked)
            return [crs.toWkt()] if crs.isValid() else []
        if kind == "extent":
            box = algorithm.parameterAsExtent(*asked, core.QgsCoordinateReferenceSystem(_WGS84))
            edges = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
            return [",".join(map(repr, edges))]
        if kind == "raster":
            return [algorithm.parameterAsRasterLayer(*asked).source()]
        if kind == "number fields":  # Later versions call it parameterAsStrings.
            read = getattr(algorithm, "parameterAsStrings", None) or algorithm.parameterAsFields
            return list(read(*asked))
        read = {
            "count": algorithm.parameterAsInt,
            "layer out": algorithm.parameterAsOutputLayer,
            "file out": algorithm.parameterAsFileOutput,
        }.get(kind, algorithm.parameterAsString)
        return [text] if (text := str(read(*asked))) else []

    def whole_file(self, parameter: Parameter) -> list[str]:
        """The arguments that name a layer's own file, if that holds just what QGIS shows.

        It saves a copy, and keeps the zones of times, which QGIS 3.22 drops as it reads them.
        """
        value = self.given.get(parameter.name)
        if not value or isinstance(value, core.QgsProcessingFeatureSourceDefinition | dict):
            return []
        layer = self.algorithm.parameterAsVectorLayer(self.given, parameter.name, self.context)
        if layer is None or layer.providerType() != "ogr":
            return []
        file, source = layer.dataProvider(), layer.source()
        is_changed = layer.crs() != file.crs() or layer.fields().names() != file.fields().names()
        path, _, name = source.partition("|layername=")
        if is_changed or layer.isModified() or layer.subsetString() or "|" in path + name:
            return []
        if not path.lower().endswith(_WITH_TIMES):
            return []
        return [*[f"--layer={name}"] * bool(name), "--", path]

    def _saved(self, parameter: Parameter) -> str:
        """Write the features as QGIS has them: selected, edited, filtered or only in memory."""
        # geogrid repairs invalid polygons itself.
        self.context.setInvalidGeometryCheck(
            core.QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck
        )
        source = self.algorithm.parameterAsSource(self.given, parameter.name, self.context)
        if source is None:
            raise QgsProcessingException(
                self.algorithm.invalidSourceError(self.given, parameter.name)
            )
        path = str(self.folder / f"{parameter.flag}.gpkg")
        options = core.QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerOptions = ["FID=geogrid_row", "SPATIAL_INDEX=NO"]
        shape = core.QgsWkbTypes.linearType(source.wkbType())
        described = source.fields(), shape, source.sourceCrs(), self.context.transformContext()
        writer = core.QgsVectorFileWriter.create(path, *described, options)
        for feature in source.getFeatures():
            if feature.hasGeometry() and core.QgsWkbTypes.isCurvedType(
                feature.geometry().wkbType()
            ):
                feature.setGeometry(core.QgsGeometry(feature.geometry().constGet().segmentize()))
            if not writer.addFeature(feature):
                raise QgsProcessingException(f"{parameter.label}: {writer.errorMessage()}")
        del writer  # That closes the file.
        return path
