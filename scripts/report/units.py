"""Writes numbers as a reader wants them, in the table and on the axes."""

import math


def number(value: float) -> str:
    """Three significant digits or the whole number, and never an exponent."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def count(value: float) -> str:
    return f"{value:,.0f}" if float(value).is_integer() else number(value)


def tick(value: float) -> str:
    """As short as an axis needs: 0.25, 300, 10k, 1M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def size(value: float) -> str:
    """Bytes, in binary units."""
    for power, unit in ((3, "GiB"), (2, "MiB"), (1, "KiB")):
        if value >= 1024**power:
            return f"{number(value / 1024**power)} {unit}"
    return "" if math.isnan(value) else f"{count(value)} B"


def ratio(value: float) -> str:
    """Near 1 it takes a third decimal to see on which side of 1 an interval ends."""
    return f"{value:.3f}" if 0.9 < value < 1.1 else number(value)


def cell(column: str, value: float) -> str:
    """A value of summary.csv, whose unit is in its column's name."""
    if math.isnan(value):
        return ""
    if column.endswith("_bytes"):
        return size(value)
    if column == "changed_pixels":
        return f"{number(100 * value)}%"
    return number(value) if column.endswith("_ms") else count(value)
