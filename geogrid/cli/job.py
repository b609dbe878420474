"""One run of a command: check its outputs, open its input, and deliver its result."""

import json
import sys
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

import geogrid as gg
from geogrid import export
from geogrid.base import progress
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.cli.options import PAGES, PICTURES, JobOptions, as_flag
from geogrid.dataset.inputs import Input
from geogrid.export import geojson
from geogrid.export.labels import stage_labels
from geogrid.export.staging import Protected, Staging, as_written, files_of, real_path
from geogrid.options.kinds import FILE
from geogrid.options.shared import InputOptions
from geogrid.readers.folders import existing_path
from geogrid.results.kinds import STATIONS, checked_result


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Job:
    """The shared options of a command, and the files that it has written so far."""

    def __init__(self, names: list[str], output: JobOptions) -> None:
        self.names, self.output, self.staging = names, output, Staging()
        self._results = output.output or []
        dask = output.dask or output.scheduler is not None
        self.input = Input(names, output.given(InputOptions), dask=dask)
        self.page: dict[str, Any] = {"tiles": output.tiles} if output.tiles else {}
        self.page["title"] = output.title
        self._notes: list[str] = []
        self._targets: list[Path] = []
        self._for_stdout: gpd.GeoDataFrame | None = None

    @property
    def summary(self) -> Summary:
        """The summary of the run, once its input is open."""
        return self.input.open().summary

    def check(self) -> None:
        """Refuse, before any work, outputs that could not or should not be written."""
        out = self.output
        kinds = [(out.declared[name].kind, value) for name, value in out.given().items()]
        files = [(kind, path) for kind, path in kinds if kind.metavar == FILE and not kind.is_list]
        read = [*self.names, *(name for kind, name in files if not kind.is_written)]
        shapes = [path for kind, path in files if kind.widget == "layer out"]
        others = [path for kind, path in files if kind.widget == "file out"]
        for path in (*(self._results or [Path("stdout.geojson")]), *shapes):
            export.checked_target(path, out.dst_crs)
        has_page = any(path.suffix.lower() in PAGES for path in others)
        self._refuse_unused(has_page=has_page, has_shapes=bool(shapes))
        if out.tiles is not None:
            from geogrid.maps.background import background

            background(out.tiles)
        # Only tables can be written one partition at a time.
        if out.labels and self.input.dask and out.labels.suffix.lower() not in export.TABLES:
            raise InputError("must be a .csv, .parquet or .xlsx file with Dask.", about="labels")
        self._targets = [*self._results, *shapes, *others]
        names = [name for name in read if name and name != "-"]
        self.staging.protected = Protected(tuple(map(existing_path, names)), out.overwrite)
        reals = [real_path(path) for path in self._targets]
        for real in reals:
            if reals.count(real) > 1 and real.suffix.lower() != ".gpkg":
                raise InputError(f"{real.name} is named for two outputs. Give each its own file.")
            for file in files_of(real):
                self.staging.protected.check(file)

    def _refuse_unused(self, *, has_page: bool, has_shapes: bool) -> None:
        """Refuse an option that none of the outputs would use."""
        out = self.output
        if out.tiles is not None and not has_page:
            raise InputError("needs a web map.", "Give {map:map.html}.", about="tiles")
        if not (has_page or out.map) and (out.title is not None or out.no_points):
            unused = "no_points" if out.no_points else "title"
            raise InputError("needs a map.", "Give {map:map.html}.", about=unused)
        suffixes = {path.suffix.lower() for path in self._results}
        if out.dst_crs is not None and suffixes == {".xlsx"} and not has_shapes:
            advice = "Add {output:result.gpkg}."
            raise InputError(export.NO_SHAPES_IN_EXCEL, advice, about="dst_crs")

    def write(self, result: gpd.GeoDataFrame, path: Path) -> None:
        """Write a result to a file."""
        is_shared = real_path(path) in map(real_path, self._results)
        if is_shared and checked_result(result)[1] is STATIONS:
            return  # The result's own GeoPackage gets its stations anyway.
        progress.report("Writing")
        crs, styled = self.output.dst_crs, not self.output.no_style
        self._notes += export.stage(result, path, self.staging, dst_crs=crs, styled=styled)

    def chart(self, curve: pd.DataFrame, plan: gpd.GeoDataFrame, path: Path) -> None:
        """Write a coverage curve as a table, or as a picture with a plan marked on it."""
        if path.suffix.lower() in PICTURES:
            from geogrid.maps.static import curve_picture

            self.staging.put(curve_picture(curve, plan, path.suffix), path)
        else:
            self.table(curve, path)

    def table(self, table: pd.DataFrame, path: Path) -> None:
        """Write a table that has no geometry."""
        export.stage_table(table, path, self.staging)

    def deliver(self, result: gpd.GeoDataFrame) -> None:
        """Write the result, its labels and its map."""
        out = self.output
        for path in self._results:
            self.write(result, path)
        if not self._results:
            self._for_stdout = result
        if out.labels:
            stage_labels(self.input.open(), result, out.labels, self.staging, out.dst_crs)
        points = None if out.no_points or {"from_id", "trip_id"} & set(result) else self.input
        if out.map and out.map.suffix.lower() in PAGES:
            page = gg.explore(result, points=points, **self.page).get_root().render()
            self.staging.put(page.encode(), out.map)
        elif out.map:
            from geogrid.maps.static import picture

            self.staging.put(picture(result, points, out.map.suffix, out.title), out.map)
        if out.summary:
            facts = json.dumps(result.attrs["geogrid"], indent=2, default=_plain)
            self.staging.put(f"{facts}\n".encode(), out.summary)
        if self._targets:
            written = dict.fromkeys(str(as_written(path)) for path in self._targets)
            self._notes.append(f"Wrote {', '.join(written)}.")

    def sentences(self) -> list[str]:
        """What the command prints when it is done."""
        return [self.summary.reading, *self.summary.sentences(as_flag), *self._notes]

    def finish(self) -> None:
        """Move the files into place, and print the result if it has no file."""
        self.staging.commit()
        if self._for_stdout is not None:
            geojson.dump(self._for_stdout, sys.stdout)
            sys.stdout.flush()
