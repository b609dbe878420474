"""Each job's options, declared once for the library, the command, QGIS and the reference.

Nothing here imports numpy or a GIS library, so that the command's help starts quickly.
"""
