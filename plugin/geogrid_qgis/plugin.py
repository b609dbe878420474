"""The provider, and the offer to set up geogrid."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingProvider

from .algorithms import JobAlgorithm
from .environment import SetUp, find_command
from .jobs import JOBS


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "geogrid"

    def name(self) -> str:
        return "geogrid"

    def loadAlgorithms(self) -> None:
        for algorithm in (*map(JobAlgorithm, JOBS), SetUp()):
            self.addAlgorithm(algorithm)

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson", "fgb", "shp"]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"

    def supportsNonFileBasedOutput(self) -> bool:
        return False


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface, self.provider = iface, Provider()

    def initProcessing(self) -> None:
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if find_command() is None:
            self._offer_set_up()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)

    def _offer_set_up(self) -> None:
        from qgis import processing
        from qgis.PyQt.QtWidgets import QPushButton

        bar = self.iface.messageBar()
        message, button = (
            bar.createMessage("geogrid", "needs setting up, once."),
            QPushButton("Set up"),
        )
        button.clicked.connect(lambda: processing.execAlgorithmDialog("geogrid:setup"))
        message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 0)
