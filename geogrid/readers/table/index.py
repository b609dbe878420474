"""What a frame keeps in its index, as movingpandas does with times and h3pandas with cells."""

import pandas as pd

from geogrid.points import TIME, USER
from geogrid.readers.options import Reading
from geogrid.readers.table.names import find_roles, is_h3, is_time_of_fix, normalise_name

_TRAJECTORY_IDS = ("objid", "objectid", "trajid", "trajectoryid")


def with_index_as_columns(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Add the index's times, people and H3 cells, where no column has them."""
    if isinstance(rows.index, pd.RangeIndex):
        return rows
    levels = [rows.index.get_level_values(i) for i in range(rows.index.nlevels)]
    free = [level for level in levels if level.name is None or level.name not in rows]
    added = {
        level.name: level.array
        for level in free
        if isinstance(level.name, str)
        and (is_h3(level.name) or level.name in reading.named.values() or _has_people([level.name]))
    }
    times = [level for level in free if level.dtype.kind == "M"]
    has_time = "time" in reading.named or any(is_time_of_fix(str(name)) for name in rows)
    if times and not has_time:
        added[TIME] = times[0].array
        ids = {normalise_name(name): name for name in rows}
        found = [ids[name] for name in _TRAJECTORY_IDS if name in ids]
        is_settled = "user" in {*reading.named, *reading.off} or _has_people([*rows, *added])
        if found and not is_settled:
            added[USER] = rows[found[0]].array
    return rows.assign(**added) if added else rows


def _has_people(names: list[str]) -> bool:
    return "user" in find_roles(names, Reading(), position=False)
