"""CSV is spelled as pandas spells it, which is the independent answer here."""

import numpy as np
import pandas as pd
import pytest

from geogrid.export import tables
from geogrid.export.tables import write_csv

TIMES = pd.to_datetime(["2024-06-15", "1969-12-31 23:59:59", None, "2024-01-01"], format="ISO8601")
COLUMNS = {
    "floats": [1.0, -0.0, np.nan, 29.763456789012345],
    "extremes": [1e-5, 1718444200000.0, -np.inf, 1.5e300],
    "narrow": np.array([0.1, -2, np.nan, 3e-9], np.float32),
    "integers": [1, -2, 2**62, 0],
    "gaps": pd.array([1, None, 3, 4]),
    "truth": [True, False, True, True],
    "text": ["a,b", 'say "hi"', None, "two\nlines ä"],
    "objects": [[1, 2], None, 7, "x"],
    "no text": pd.array([None] * 4, "str"),
    "categories": pd.Categorical(["a", None, "a", "b"]),
    "naive": TIMES,
    "fractions": TIMES + pd.to_timedelta([0, 0, 0, 5], "ms"),
    "dates": TIMES.normalize(),
    "arrow dates": pd.array(TIMES.date, "date32[pyarrow]"),
    "utc": TIMES.tz_localize("UTC"),
    "zoned": TIMES.tz_localize("Europe/Helsinki"),
    "spans": TIMES - TIMES[0] + pd.Timedelta(hours=1),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("n", [0, 4])
def test_each_type_is_written_as_pandas_does(tmp_path, monkeypatch, name, n):
    monkeypatch.setattr(tables, "_BLOCK_ROWS", 3)
    table = pd.DataFrame({"a,b": COLUMNS[name], "id": range(4), "last": COLUMNS[name]})[:n]
    write_csv([table], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == table.to_csv(index=False)


def test_floats_keep_every_digit(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(5000, 2)) * 10.0 ** rng.integers(-20, 20, (5000, 2)))
    write_csv([table], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == table.to_csv(index=False)
