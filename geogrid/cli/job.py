"""One run of a command: check its outputs, open its input, and deliver its result."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import cast

import geopandas as gpd

from geogrid import export
from geogrid.base import progress
from geogrid.base.errors import InputError
from geogrid.cli.options import Input, Output, Work
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput, open_dataset, survey
from geogrid.export import geojson
from geogrid.export.labels import check_partitioned, stage_labels
from geogrid.export.staging import Staging, writable_path
from geogrid.readers.files import existing_path
from geogrid.readers.options import Reading, ReadOptions

_PAGES = (".html", ".htm")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def read_options(source: Input) -> ReadOptions:
    """The reading options as the library takes them."""
    return cast(
        ReadOptions, {name: value for name, value in asdict(source).items() if name != "inputs"}
    )


class Job:
    """The shared options of a command, and the files that it has written so far."""

    def __init__(self, source: Input, output: Output, work: Work, staging: Staging) -> None:
        self.source, self.output, self.staging = source, output, staging
        self.partitioned = work.dask or work.scheduler is not None
        self.notes: list[str] = []
        self._targets: list[Path] = []
        self._data: Dataset | None = None
        self._for_stdout: gpd.GeoDataFrame | None = None

    @property
    def tiles(self) -> str:
        """The background of maps."""
        from geogrid.maps.web import DEFAULT_TILES

        return self.output.tiles or DEFAULT_TILES

    def check(
        self,
        layers: Sequence[Path | None] = (),
        pages: Sequence[Path | None] = (),
        also_read: Sequence[str | None] = (),
    ) -> None:
        """Refuse, before any work, outputs that could not or should not be written."""
        out = self.output
        export.checked_target(out.output or Path("stdout.geojson"), out.dst_crs)
        for path in filter(None, [out.labels, *layers]):
            export.checked_target(path, out.dst_crs)
        for view, suffixes in [(out.map, _PAGES + _PICTURES), *((page, _PAGES) for page in pages)]:
            if view and view.suffix.lower() not in suffixes:
                raise InputError(f"{view} must end in one of {' '.join(suffixes)}.")
        if out.tiles:
            from geogrid.maps.web import tile_layer

            tile_layer(out.tiles)
        if out.labels and self.partitioned:
            check_partitioned(out.labels)
        self._targets = [
            path for path in (out.output, *layers, out.labels, out.map, *pages) if path
        ]
        inputs = [
            existing_path(name)
            for name in (*self.source.inputs, *also_read)
            if name not in (None, "-")
        ]
        for i, path in enumerate(self._targets):
            self._check_target(path, inputs, self._targets[:i])

    def _check_target(self, path: Path, inputs: list[Path], earlier: list[Path]) -> None:
        real = writable_path(path)
        if real.exists() and any(
            real.samefile(name) or name.resolve() in real.parents for name in inputs
        ):
            raise InputError(
                f"{path} is an input, and inputs are never changed. Write to another file."
            )
        if real in map(writable_path, earlier) and real.suffix.lower() != ".gpkg":
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
        if real.exists() and not self.output.overwrite:
            raise InputError(f"{path} exists. Give --overwrite to replace it.")

    def opened(self, *, times: bool, weight: str | None = None) -> Dataset:
        """Open the input."""
        options = read_options(self.source)
        if self.partitioned:
            from geogrid.dataset.partitions import Partitioned

            self._data = Partitioned.from_files(
                self.source.inputs, Reading.of(options, times=times, weight=weight)
            )
        else:
            self._data = open_dataset(self.source.inputs, options, times=times, weight=weight)
        return self._data

    def surveyed(self, weight: str, *, by_time: bool = False) -> Callable[[], PreparedInput]:
        """The input with its weights, to be read once the job's own options have passed."""
        return partial(self._survey, None if weight.lower() == "none" else weight, by_time)

    def _survey(self, weight: str | None, by_time: bool) -> PreparedInput:
        prepared = survey(
            self.opened(times=by_time and weight == "auto", weight=weight),
            weight,
            {},
            by_time=by_time,
        )
        self._data = prepared.data
        return prepared

    def write(self, result: gpd.GeoDataFrame, path: Path) -> None:
        """Write a result to a file."""
        progress.report("Writing")
        self.notes += export.stage(
            result, path, self.staging, dst_crs=self.output.dst_crs, styled=not self.output.no_style
        )

    def write_page(self, html: str, path: Path) -> None:
        """Write a page to a file."""
        self.staging.put(html.encode(), path)

    def deliver(self, result: gpd.GeoDataFrame, notes: list[str] | None = None) -> None:
        """Write the result, its labels and its map."""
        assert self._data is not None
        out = self.output
        self.notes[:0] = notes or result.attrs["geogrid"]["notes"]
        if out.output:
            self.write(result, out.output)
        else:
            self._for_stdout = result
        if out.labels:
            stage_labels(self._data, result, out.labels, self.staging, out.dst_crs)
        if out.map and out.map.suffix.lower() in _PAGES:
            from geogrid.maps.web import explore

            self.write_page(
                explore(result, points=self._data, tiles=self.tiles).get_root().render(), out.map
            )
        elif out.map:
            from geogrid.maps.static import picture

            self.staging.put(picture(result, self._data, out.map.suffix), out.map)
        if self._targets:
            self.notes.append(f"Wrote {', '.join(map(str, dict.fromkeys(self._targets)))}.")

    def print_result(self) -> None:
        """Print the result, if it has no file."""
        if self._for_stdout is not None:
            geojson.dump(self._for_stdout, sys.stdout)
            sys.stdout.flush()
