"""The choice among a file's layers or sheets."""

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.readers.options import Reading


def choose_layer(names: list[str], usable: list[str], reading: Reading, summary: Summary) -> str:
    """The layer that the user named, or else the only usable one."""
    if reading.layer is not None:
        usable = [name for name in names if name.lower() == str(reading.layer).lower()][:1]
        if not usable:
            raise InputError(f"There is no layer {reading.layer!r}, only: {list_text(names)}.")
    if not usable:
        raise NoPositions("The file has no layer with positions.")
    if len(usable) > 1:
        raise InputError(f"It has several layers: {list_text(usable)}.", "Choose with {layer}.")
    if len(names) > 1:
        summary.say(f"Read the layer {usable[0]!r}, of {len(names)}.", layer=usable[0])
    return usable[0]
