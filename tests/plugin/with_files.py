"""Run by QGIS's own Python: run the plug-in on layers of files, and print each outcome."""

import json
import sys

if __name__ == "__main__":
    from qgis import core

    application = core.QgsApplication([], False)
    application.initQgis()
    sys.path += [sys.argv[1], f"{application.pkgDataPath()}/python/plugins"]
    import geogrid_qgis
    from processing.gui.Postprocessing import handleAlgorithmResults

    plugin = geogrid_qgis.classFactory(None)
    plugin.initProcessing()
    project = core.QgsProject.instance()

    def value(given):
        """A layer of the project for a description of one, and any other value as it is."""
        if not isinstance(given, dict):
            return given
        if "load" in given:
            return core.QgsProcessingOutputLayerDefinition(given["load"], project)
        if "raster" in given:
            layer = core.QgsRasterLayer(given["raster"])
            ranges = [core.QgsRasterRange(*ends) for ends in given.get("no_data", [])]
            layer.dataProvider().setUserNoDataValue(1, ranges)
        else:
            layer = core.QgsVectorLayer(given["vector"], "", given.get("provider", "ogr"))
            layer.setSubsetString(given.get("filter", ""))
        assert layer.isValid(), given
        project.addMapLayer(layer)
        if "crs" in given:
            layer.setCrs(core.QgsCoordinateReferenceSystem(given["crs"]))
        if "join" in given:
            join = core.QgsVectorLayerJoinInfo()
            join.setJoinLayer(project.mapLayer(value(given["join"])))
            join.setJoinFieldName("people")
            join.setTargetFieldName("people")
            layer.addJoin(join)
        if "select" in given:
            layer.selectByExpression(given["select"])
            return core.QgsProcessingFeatureSourceDefinition(layer.id(), True)
        return layer.id()

    def outcome(job, given):
        context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
        context.setProject(project)
        algorithm = application.processingRegistry().createAlgorithmById(f"geogrid:{job}")
        given = {name: value(one) for name, one in given.items()}
        before = set(project.mapLayers())
        results, is_done = algorithm.run(given, context, feedback)
        handleAlgorithmResults(algorithm, context, feedback)
        new = [one for key, one in project.mapLayers().items() if key not in before]
        loaded = {one.source().rpartition("/")[2]: one.featureCount() for one in new}
        project.removeAllMapLayers()
        return {"is_done": is_done, "results": results, "loaded": loaded, "log": feedback.textLog()}

    print(json.dumps([outcome(*case) for case in json.loads(sys.argv[2])]), flush=True)
