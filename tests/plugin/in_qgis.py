"""Run by QGIS's own Python: use the plug-in as the desktop does, and print what came of it."""

import json
import sys

if __name__ == "__main__":
    from qgis import core

    application = core.QgsApplication([], False)
    application.initQgis()
    sys.path += [sys.argv[1], f"{application.pkgDataPath()}/python/plugins"]
    import geogrid_qgis
    import processing
    from processing.gui.Postprocessing import handleAlgorithmResults

    plugin = geogrid_qgis.classFactory(None)
    plugin.initProcessing()
    project, found = core.QgsProject.instance(), {}
    layer = core.QgsVectorLayer(
        "Point?crs=EPSG:3067&field=fid:string&field=--n:integer", "", "memory"
    )
    for i in range(60):
        feature = core.QgsFeature(layer.fields())
        feature.setAttributes(["same", 2])
        feature.setGeometry(
            core.QgsGeometry.fromWkt(f"Point ({640_000 + 97 * i} {6_944_000 + i * i})")
        )
        layer.dataProvider().addFeature(feature)
    project.addMapLayer(layer)
    layer.selectByIds(list(range(1, 41)))
    selected = core.QgsProcessingFeatureSourceDefinition(layer.id(), True)

    def load(name, **options):
        context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
        context.setProject(project)
        output = core.QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
        algorithm = application.processingRegistry().createAlgorithmById(name)
        algorithm.run({"INPUT": selected, "OUTPUT": output, **options}, context, feedback)
        before = set(project.mapLayers())
        handleAlgorithmResults(algorithm, context, feedback)
        new = [one for key, one in project.mapLayers().items() if key not in before]
        described = [
            [
                one.renderer().type(),
                one.aggregate(core.QgsAggregateCalculator.Aggregate.Sum, "population")[0],
            ]
            for one in new
        ]
        return {"layers": sorted(described), "log": feedback.textLog()}

    found["zones"] = load("geogrid:zones", ZONES=4, WEIGHT="--n")
    found["coverage"] = load("geogrid:coverage", RANGE=500.0, ADD=1)

    model = core.QgsProcessingModelAlgorithm("model")
    source = core.QgsProcessingModelChildParameterSource
    for name, algorithm, inputs in (
        ("cut", "geogrid:zones", {"ZONES": source.fromStaticValue(3)}),
        ("score", "geogrid:evaluate", {"AREAS": source.fromChildOutput("cut", "OUTPUT")}),
    ):
        child = core.QgsProcessingModelChildAlgorithm(algorithm)
        child.setChildId(name)
        for key, value in (inputs | {"INPUT": source.fromStaticValue(layer.id())}).items():
            child.addParameterSources(key, [value])
        model.addChildAlgorithm(child)
    scores = processing.run(model, {})["CHILD_RESULTS"]["score"]["OUTPUT"]
    found["model"] = [row["population"] for row in core.QgsVectorLayer(scores).getFeatures()]

    class Impatient(core.QgsProcessingFeedback):
        def setProgressText(self, text):
            self.cancel()

    feedback = Impatient()
    options = {"INPUT_FILE": sys.argv[2], "ZONES": 3000, "OUTPUT": "cancelled.gpkg"}
    try:
        processing.run("geogrid:zones", options, feedback=feedback)
    except core.QgsProcessingException as error:
        found["cancelled"] = str(error)
    print(json.dumps(found), flush=True)
