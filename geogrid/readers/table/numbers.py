"""Numbers as people write them: decimal commas, thousands separators, degrees and minutes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geogrid.base.arrays import Floats, floats
from geogrid.base.errors import InputError
from geogrid.base.threads import in_threads
from geogrid.readers.options import Reading
from geogrid.readers.table.names import NAME_THEM, is_population

BLANK = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "-", "\\n")
# A publisher has a few codes for no value. More negative values than this are real ones.
MAX_CODES = 4
_DEFAULTS = Reading()
_ASCII = {ord("−"): ord("-")} | {code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1A)}
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_SPACES = "[ \u00a0\u202f\u2009'’]"
_NUMBER_LIKE = re.compile(rf"[+-]?[\d.,]({_SPACES}|[\d.,eE+-])*")
_ANGLE = (
    r"""^(?P<before>[NSEW]?)\s*(?P<sign>[+-]?)(?P<d>\d+(?:\.\d+)?)\s*(?:[°º˚D:]|['′"″]+$)?"""
    r"(?:\s*(?:[°º˚D: -])\s*(?P<m>\d+(?:\.\d+)?)\s*['′’M]?"
    r"""(?:\s*['′’M: -]\s*(?P<s>\d+(?:\.\d+)?)\s*(?:["″”]|'')?)?)?\s*(?P<after>[NSEW]?)$"""
)


def is_text(column: pd.Series) -> bool:
    """Whether a column holds anything but numbers, truth values or times."""
    return bool(column.dtype.kind not in "iufbMm")


def stripped_text(column: pd.Series) -> pd.Series:
    """A column as text, without padding, and missing where it is blank."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(BLANK))


def sample(column: pd.Series, size: int = 200) -> list[str]:
    """Some values from all through a column, as text, without padding or blanks."""
    values = column.array[:: len(column) // size + 1]
    values = values if not values.isna().all() else column.dropna().array[:size]
    texts = (str(value)[:80].strip() for value in values.tolist())
    return [text for text in texts if text.lower() not in (*BLANK, "<na>")]


def degrees(column: pd.Series, hemispheres: str) -> Floats:
    """Read a coordinate; NaN where there is none. ``hemispheres`` is "NS" or "EW"."""
    plain = _plain_numbers(column.astype("str")) if is_text(column) else column
    if plain is not None:
        return floats(plain.to_numpy(np.float64, na_value=np.nan))
    text = _in_ascii(stripped_text(column)).str.replace(",", ".")
    values = parse_or_nan(text)
    odd = np.isnan(values) & text.notna().to_numpy()
    if odd.any():
        values[odd] = _sexagesimal(text[odd].str.upper(), hemispheres, str(column.name))
    return values


def without_thousands(
    x: pd.Series, y: pd.Series, reading: Reading, *, ask: bool
) -> tuple[pd.Series, pd.Series]:
    """Projected coordinates without their thousands separators, which the two columns share."""
    if not (is_text(x) and is_text(y)):
        return x, y
    head = stripped_text(pd.concat([x.head(200), y.head(200)])).dropna().rename(x.name)
    spaced = head.str.fullmatch(rf"-?\d{{1,3}}({_SPACES}\d{{3}})+([.,]\d+)?").any()
    marks = [_SPACES] if spaced else []
    for mark in ".,":
        several = head.str.contains(rf"\{mark}.*[.,]").any()
        if (ask or several) and _groups_thousands(head, mark, None, reading):
            marks.append(rf"\{mark}")
    if marks:
        x, y = (axis.astype("str").str.replace("|".join(marks), "", regex=True) for axis in (x, y))
    return x, y


def _in_ascii(text: pd.Series) -> pd.Series:
    """Typographic minus signs and full-width digits as the plain ones."""
    odd = text.str.contains("[−\uff0b-\uff19]", na=False)
    return text.mask(odd, text[odd].str.translate(_ASCII)) if odd.any() else text


def _sexagesimal(text: pd.Series, hemispheres: str, name: str) -> Floats:
    parts = text.str.slice(0, 60).str.extract(_ANGLE)
    letter = (parts["before"] + parts["after"]).fillna("")
    if len(wrong := text[~letter.isin(["", *hemispheres])]):
        raise InputError(
            f"Column {name!r} should hold {' or '.join(hemispheres)} but has {wrong.iloc[0]!r}: "
            "the columns look swapped.",
            NAME_THEM,
        )
    d, m, s = (parse_or_nan(parts[part]) for part in "dms")
    d[(d % 1 > 0) & ~np.isnan(m)] = np.nan  # These are two numbers, as in a list.
    m, s = np.nan_to_num(m), np.nan_to_num(s)
    sign = np.where((parts["sign"] == "-") | letter.isin(["S", "W"]), -1, 1)
    return np.where((m <= 60) & (s <= 60), sign * (d + m / 60 + s / 3600), np.nan)


def rounded_integers(rows: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The columns of floats that may be long integers, rounded because a value is missing."""
    return [n for n in names if rows[n].dtype.kind == "f" and 2**53 <= rows[n].abs().max() < 1e30]


def decimal_mark(column: pd.Series) -> str | None:
    """The decimal mark of a coordinate column, which the whole table is likely to share."""
    marks = {found[1] for text in sample(column) if (found := re.search(r"([.,])[^.,]*$", text))}
    return marks.pop() if len(marks) == 1 else None


def decimal_applies(rows: pd.DataFrame, mark: str, degrees: list[str]) -> bool:
    """Whether a number has this mark or could be read both ways. A point also fits no commas."""
    texts = [name for name in rows.select_dtypes(exclude="geometry") if is_text(rows[name])]

    def any_ends(pattern: str, names: Iterable[str] = texts) -> bool:
        return any(rows[n].astype("str").str.fullmatch(rf"[\d\W]*{pattern} *").any() for n in names)

    is_unclear = any_ends(r"\d[.,]\d{3}", {*texts} - {*degrees})
    return is_unclear or any_ends(rf"\{mark}\d+") or (mark == "." and not any_ends(r"\d,\d+"))


def numbers_if_safe(
    column: pd.Series, likely: str | None, reading: Reading = _DEFAULTS, *, is_code: bool = False
) -> pd.Series:
    """Turn text into numbers where that can neither change a code nor misread a count."""
    if not is_text(column):  # Whole numbers are floats only while a blank row is among them.
        whole = column.dtype.kind == "f" and is_population(column.name) and column.notna().all()
        return column.astype(np.int64) if whole else column
    if not all(_NUMBER_LIKE.fullmatch(text.translate(_ASCII)) for text in sample(column, 50)):
        return column
    if column[column < "1"].str.match(r"0\d|\+\d+$").any():
        return column
    with suppress(InputError):
        numbers = counts(column, likely, reading)
        if numbers.dtype.kind == "i":
            return numbers
        whole = bool((numbers.dropna() % 1 == 0).all())
        # Long codes lose digits as floats, and codes such as 101.10 lose their last zero.
        if is_code or (whole and numbers.abs().max() > 2**53):
            return column
        if numbers.notna().any() and stripped_text(column[numbers.isna()]).isna().all():
            return numbers
    return column


def counts(column: pd.Series, likely: str | None, reading: Reading = _DEFAULTS) -> pd.Series:
    """Read amounts; missing where there is none. ``likely`` is the coordinates' decimal mark."""
    column = column.astype("str")
    if (plain := _plain_numbers(column)) is not None:
        if plain.dtype.kind == "i":
            return plain
        if not _may_be_grouped(column.head(200), "."):
            reading.shown(f"{column.name}: . groups thousands", {False})
            return plain
    text = _in_ascii(stripped_text(column)).str.replace(_SPACES, "", regex=True)
    for mark in ".,":
        if _groups_thousands(text.dropna(), mark, likely, reading):
            text = text.str.replace(mark, "")
    text = text.str.replace(",", ".")
    plain = _plain_numbers(text)
    return pd.Series(parse_or_nan(text), column.index) if plain is None else plain


def _may_be_grouped(text: pd.Series, mark: str) -> bool:
    other = "," if mark == "." else "."
    pattern = rf"[+-]?(\d+|[1-9]\d{{0,2}}(\{mark}\d{{3}})+)(\{other}\d+)?"
    return bool(text[text.str.contains(mark, regex=False, na=False)].str.fullmatch(pattern).all())


def _groups_thousands(text: pd.Series, mark: str, likely: str | None, reading: Reading) -> bool:
    marked, decimal = text[text.str.contains(mark, regex=False)], reading.decimal or likely
    if marked.empty:
        return False
    groups = marked.str.contains(r"[.,].*[.,]").any() or decimal not in (mark, None)
    proof = ({True} if groups else set()) if _may_be_grouped(marked, mark) else {False}
    if proof := reading.shown(f"{text.name}: {mark} groups thousands", proof):
        return False not in proof
    bare = bool((~text.str.contains(mark, regex=False) & (text != "0")).any())
    if reading.decimal or (decimal == mark and not bare):
        return False
    # Whoever writes 870 with no decimals does not write 1.52 as 1.520.
    if decimal is None and bare and marked.str.endswith("0").any():
        return True
    raise InputError(
        f"In column {text.name!r}, {marked.iloc[0]} could be a decimal or a number of thousands.",
        "Give the decimal mark: {decimal:.} or {decimal:,}",
    )


def _plain_numbers(text: pd.Series) -> pd.Series | None:
    """The fast way, for a column of nothing but plain numbers and gaps."""
    array = pa.chunked_array(pa.array(text))
    if len(array) and pc.any(pc.starts_with(array.slice(0, 200), "0x", ignore_case=True)).as_py():
        return None
    if (numbers := first_cast(array, pa.int64(), pa.float64())) is None:
        return None
    values = numbers.to_numpy()
    return pd.Series(values, text.index, name=text.name, copy=not values.flags.writeable)


def first_cast(text: pa.ChunkedArray, *kinds: pa.DataType) -> pa.ChunkedArray | None:
    """Cast text to the first of some types that fits all of it. Its chunks share the cores."""
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            pc.cast(text.slice(0, 200), kind)  # A failing cast is slow, so a few rows try first.
            chunks = in_threads(partial(pc.cast, target_type=kind), text.chunks)
            return pa.chunked_array(chunks, kind)
    return None


def parse_or_nan(text: pd.Series) -> Floats:
    """Plain numbers; NaN for any other text."""
    numbers = pa.array(text.where(text.str.fullmatch(_NUMBER, na=False)).astype("str"))
    return floats(pc.cast(numbers, pa.float64()).to_numpy(zero_copy_only=False))
