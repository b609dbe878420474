"""A job's parameters as Processing's widgets, and their values as the command's arguments."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException

from . import rasters, sources
from .features import plain_features, times_as_text
from .jobs import Parameter

_TYPES = core.QgsProcessing.SourceType
_LAYERS = {
    "points": _TYPES.TypeVectorPoint,
    "polygons": _TYPES.TypeVectorPolygon,
    "any layer": _TYPES.TypeVectorAnyGeometry,
    "polygons or table": _TYPES.TypeVector,
    "table": _TYPES.TypeVector,
}
# The unit that the command is given with each kind of number. A bare distance is metres.
_UNITS = {
    "number": "",
    "distance": "",
    "percent": "%",
    "km2": "km2",
    "minutes": "min",
    "hours": "h",
}
_WGS84 = "EPSG:4326"
_VERTICES_PER_EDGE = 200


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


def _is_table_file(value: Any) -> bool:
    is_named = isinstance(value, str) and value.lower().endswith((".csv", ".parquet"))
    return is_named and Path(value).is_file()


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
        self.clip = self._extent_to_clip()

    def of(self, parameter: Parameter) -> list[str]:
        """A parameter's values as text: none if it is empty, and "" for a switch that is on."""
        kind, algorithm = parameter.kind, self.algorithm
        asked = self.given, parameter.name, self.context
        if self.given.get(parameter.name) in (None, "", []):
            return []
        if kind == "table" and _is_table_file(self.given[parameter.name]):
            return [self.given[parameter.name]]  # A copy of millions of rows would be slow.
        if kind in _LAYERS:
            return [self._file_to_choose_from(parameter) or self._saved(parameter)]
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
        if kind == "extent" and self.clip is not None:
            return []
        if kind == "extent":
            box = algorithm.parameterAsExtent(*asked, core.QgsCoordinateReferenceSystem(_WGS84))
            edges = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
            return [",".join(map(repr, edges))]
        if kind == "number fields":  # Later versions call it parameterAsStrings.
            read = getattr(algorithm, "parameterAsStrings", None) or algorithm.parameterAsFields
            return list(read(*asked))
        read = {
            "count": algorithm.parameterAsInt,
            "layer out": algorithm.parameterAsOutputLayer,
            "file out": algorithm.parameterAsFileOutput,
        }.get(kind, algorithm.parameterAsString)
        return [text] if (text := str(read(*asked))) else []

    def layer(self, parameter: Parameter) -> Any:
        """The layer that a parameter names, if it names one."""
        value = self.given.get(parameter.name)
        if isinstance(value, core.QgsProcessingFeatureSourceDefinition):
            value = value.source
        asked = {parameter.name: value}, parameter.name, self.context
        if value and parameter.kind in _LAYERS:
            return self.algorithm.parameterAsVectorLayer(*asked)
        is_raster = value and parameter.kind == "raster"
        return self.algorithm.parameterAsRasterLayer(*asked) if is_raster else None

    def of_input(self, parameter: Parameter) -> list[str]:
        """The last arguments of the command: options that the input needs, and then its file."""
        if parameter.kind == "raster":
            return self._raster(parameter)
        if parameter.kind == "file" and self.clip is not None:
            raise QgsProcessingException(
                "A file can only be cut along meridians and parallels. Give the extent in"
                f" {_WGS84}, or open the file in QGIS and give it as a layer."
            )
        if parameter.kind == "file":
            return ["--", *self.of(parameter)]
        if self.given.get("LAYER"):
            raise QgsProcessingException("A layer or sheet can only be chosen in a file.")
        return self._whole_file(parameter) or [
            "--",
            self._saved(parameter, is_clipped=self.clip is not None),
        ]

    def _extent_to_clip(self) -> core.QgsReferencedRectangle | None:
        """The extent, unless it is a box of degrees, which the command applies itself."""
        if not self.given.get("BBOX"):
            return None
        asked, wgs84 = (self.given, "BBOX", self.context), core.QgsCoordinateReferenceSystem(_WGS84)
        in_degrees = self.algorithm.parameterAsExtentGeometry(*asked, wgs84)
        if in_degrees.area() >= 0.99999 * in_degrees.boundingBox().area():
            return None
        box = self.algorithm.parameterAsExtent(*asked)
        return core.QgsReferencedRectangle(box, self.algorithm.parameterAsExtentCrs(*asked))

    def _to_clip_crs(self, crs: Any) -> core.QgsCoordinateTransform:
        """From the input's CRS to the extent's."""
        if self.given.get("CRS"):
            crs = self.algorithm.parameterAsCrs(self.given, "CRS", self.context)
        if not crs.isValid():
            raise QgsProcessingException('The input has no CRS. Give "CRS of the input".')
        return core.QgsCoordinateTransform(crs, self.clip.crs(), self.context.transformContext())

    def _clip_in(self, crs: Any) -> core.QgsGeometry:
        """The extent as a polygon in the input's CRS."""
        transform, shape = self._to_clip_crs(crs), core.QgsGeometry.fromRect(self.clip)
        shape = shape.densifyByCount(_VERTICES_PER_EDGE)
        shape.transform(transform, core.QgsCoordinateTransform.ReverseTransform)
        if transform.sourceCrs().isGeographic() and shape.boundingBox().width() > 180:
            raise QgsProcessingException(f"The extent is too wide. Give it in {_WGS84}.")
        return shape

    def _is_inside(self, transform: core.QgsCoordinateTransform, feature: core.QgsFeature) -> bool:
        """Whether a feature's centre is in the extent. The command reports empty ones."""
        if feature.geometry().isEmpty():
            return True
        try:
            return self.clip.contains(transform.transform(feature.geometry().centroid().asPoint()))
        except core.QgsCsException:  # It lies beyond the part of the Earth that the CRS covers.
            return False

    def _raster(self, parameter: Parameter) -> list[str]:
        if (layer := self.layer(parameter)) is None:
            raise QgsProcessingException(
                self.algorithm.invalidRasterError(self.given, parameter.name)
            )
        chosen = self.algorithm.parameterAsString(self.given, "LAYER", self.context)
        bands = {str(band): band for band in range(1, layer.bandCount() + 1)}
        if (band := bands.get(chosen) if chosen else rasters.shown_band(layer)) is None:
            raise QgsProcessingException(f'Give a band from 1 to {len(bands)} in "Layer or band".')
        is_assigned = layer.crs().isValid() and layer.crs() != layer.dataProvider().crs()
        crs = [f"--crs={layer.crs().toWkt()}"] if is_assigned and not self.given.get("CRS") else []
        if self.clip is None and rasters.is_as_saved(layer, band):
            return [*crs, f"--layer={band}", "--", layer.source()]
        extent = None if self.clip is None else self._clip_in(layer.crs())
        return [*crs, "--", rasters.save(layer, band, extent, self.folder)]

    def _whole_file(self, parameter: Parameter) -> list[str]:
        """The arguments that name a layer's own file, if that holds just what QGIS shows."""
        if isinstance(self.given[parameter.name], core.QgsProcessingFeatureSourceDefinition):
            return []
        layer = self.layer(parameter)
        if layer is None or layer.providerType() != "ogr" or self.clip is not None:
            return []
        file, (path, _, name) = layer.dataProvider(), layer.source().partition("|layername=")
        is_changed = layer.crs() != file.crs() or layer.fields().names() != file.fields().names()
        if is_changed or layer.isModified() or layer.subsetString() or "|" in path + name:
            return []
        if not (path.lower().endswith(sources.SINGLE_FILES) and Path(path).is_file()):
            return []
        is_package = path.lower().endswith(".gpkg")
        return [*[f"--layer={sources.shown_layer_name(layer)}"] * is_package, "--", path]

    def _file_to_choose_from(self, parameter: Parameter) -> str | None:
        """A GeoPackage that is given by its path alone, if its first layer has the wrong shapes.

        The command then finds the right layer, such as the stations of a coverage.
        """
        value, layer = self.given[parameter.name], self.layer(parameter)
        if not (isinstance(value, str) and value.lower().endswith(".gpkg") and layer is not None):
            return None
        found = core.QgsWkbTypes.geometryDisplayString(layer.geometryType()).lower()
        is_wrong = parameter.kind != "any layer" and not parameter.kind.startswith(found)
        return value if is_wrong and Path(value).is_file() else None

    def _saved(self, parameter: Parameter, *, is_clipped: bool = False) -> str:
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
        shape = core.QgsWkbTypes.linearType(source.wkbType())
        has_shapes = shape != core.QgsWkbTypes.Type.NoGeometry
        if is_clipped and not has_shapes:
            raise QgsProcessingException(
                f"For a layer with no geometry, give the extent in {_WGS84}."
            )
        options, fields = (
            core.QgsVectorFileWriter.SaveVectorOptions(),
            times_as_text(source.fields()),
        )
        options.driverName = "GPKG" if has_shapes else "CSV"
        options.layerOptions = ["FID=geogrid_row", "SPATIAL_INDEX=NO"] if has_shapes else []
        path = str(self.folder / f"{parameter.flag}.{options.driverName.lower()}")
        described = fields, shape, source.sourceCrs(), self.context.transformContext()
        writer = core.QgsVectorFileWriter.create(path, *described, options)
        features = plain_features(source, self.layer(parameter))
        if is_clipped:
            features = filter(
                partial(self._is_inside, self._to_clip_crs(source.sourceCrs())), features
            )
        for feature in features:
            if not writer.addFeature(feature):
                raise QgsProcessingException(f"{parameter.label}: {writer.errorMessage()}")
        del writer  # That closes the file.
        return path
