PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks options plugin clean

demo: .venv/base
	mkdir -p demo
	$(BIN)/geogrid regions data/joensuu_trace -o demo/regions.geojson --map demo/regions.html --overwrite
	$(BIN)/geogrid zones data/city.csv --capacity 150000 -o demo/zones.geojson --map demo/zones.html --overwrite
	$(BIN)/geogrid habits data/joensuu_trace -o demo/places.geojson --report demo/habits.html --overwrite
	@echo "Open demo/zones.html in a browser, or drag demo/zones.geojson into QGIS."

test: .venv/dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/bench
	for name in zones connected coverage regions hot_spots habits trips reading jobs costs partitions startup; do $(BIN)/python -m benchmarks.$$name || exit; done

options: .venv/base
	$(BIN)/python -m docs.make_options

plugin: | $(BIN)/python
	$(BIN)/python plugin/build.py

clean:
	rm -rf .venv demo dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
