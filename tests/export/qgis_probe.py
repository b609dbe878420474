"""Run by QGIS's own Python: load layers as a user would, render them, and print what came of it.

qgis_probe.py FOLDER SOURCE...
"""

import json
import sys
from collections import Counter

if __name__ == "__main__":
    from qgis.core import (
        QgsApplication,
        QgsExpressionContext,
        QgsExpressionContextUtils,
        QgsMapRendererSequentialJob,
        QgsMapSettings,
        QgsVectorLayer,
    )
    from qgis.PyQt.QtCore import QSize

    application = QgsApplication([], False)
    application.initQgis()
    found = {}
    for number, source in enumerate(sys.argv[2:]):
        layer = QgsVectorLayer(source, "layer", "ogr")
        settings = QgsMapSettings()
        settings.setLayers([layer])
        settings.setDestinationCrs(layer.crs())
        settings.setOutputSize(QSize(500, 400))
        settings.setExtent(layer.extent().buffered(layer.extent().width() / 20))
        # As the map canvas does, so that styles know the scale.
        context = QgsExpressionContext()
        context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
        settings.setExpressionContext(context)
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        image = job.renderedImage()
        image.save(f"{sys.argv[1]}/{number}.png")
        pixels = Counter(image.pixelColor(x, y).name() for x in range(500) for y in range(400))
        labels = job.takeLabelingResults()
        found[source] = {
            "valid": (
                layer.isValid() and all(f.geometry().isGeosValid() for f in layer.getFeatures())
            ),
            "crs": layer.crs().authid(),
            "count": layer.featureCount(),
            "fields": {field.name(): field.typeName() for field in layer.fields()},
            "renderer": layer.renderer().type(),
            "colours": [colour for colour, n in pixels.items() if n > 12],
            "labels": [
                label.labelText for label in labels.labelsWithinRect(settings.visibleExtent())
            ],
        }
    print(json.dumps(found), flush=True)
