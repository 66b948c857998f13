"""Coordinates for the charts, which are SVG drawn on the server."""

import math
from typing import Any

LEFT = 52
RIGHT = 620
TOP = 28
BOTTOM = 250
COLUMN_BASE = 170
LABEL_ROOM = 22
TICKS = 5


def columns(days: list[dict[str, Any]], series: dict[str, str]) -> dict[str, Any]:
    """Lays out a stacked column for each day. `series` maps each key of a day that is drawn to its label."""
    highest = max(sum(day[name] for name in series) for day in days)
    step = _round_step(max(highest, 3) / 3)
    top = step * max(math.ceil(highest / step), 1)
    slot = (RIGHT - LEFT) / len(days)

    def y_of(value: float) -> float:
        return round(COLUMN_BASE - (COLUMN_BASE - 10) * value / top, 1)

    bars = []
    for place, day in enumerate(days):
        below = 0
        for number, name in enumerate(series):
            value = day[name]
            if value:
                bars.append(
                    {
                        "x": round(LEFT + slot * (place + 0.15), 1),
                        "y": y_of(below + value),
                        "width": round(slot * 0.7, 1),
                        "height": round(y_of(below) - y_of(below + value), 1),
                        "series": number,
                        "day": day["day"],
                        "label": series[name],
                        "value": value,
                    }
                )
            below += value
    # At most seven days are labelled, counting back from the last.
    labelled_places = range(len(days) - 1, -1, -math.ceil(len(days) / 7))
    return {
        "bars": bars,
        "legend": list(series.values()),
        "rows": [(day["day"], [day[name] for name in series]) for day in days],
        "y_ticks": [(_short(value), y_of(value)) for value in range(0, top + 1, step)],
        "x_ticks": [(days[place]["day"], round(LEFT + slot * (place + 0.5))) for place in labelled_places],
    }


def shares(counts: list[tuple[str, int]]) -> list[tuple[str, int, int]]:
    """Returns each label and count with its bar's length, in percent of the longest."""
    longest = max((count for _, count in counts), default=0) or 1
    return [(label, count, round(100 * count / longest)) for label, count in counts]


def budget_chart(result: dict[str, Any]) -> dict[str, Any]:
    """Lays out the memory lab's chart of references resolved against prompt tokens."""
    rows = result["budgets"]
    least = min(row["tokens"] for row in rows)
    most = max(row["tokens"] for row in rows)
    step = _round_step(max(most - least, TICKS) / TICKS)
    low = step * (least // step)
    high = step * (most // step + 1)

    def x_of(tokens: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * (tokens - low) / (high - low))

    def y_of(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * share / 100)

    points = [row | {"x": x_of(row["tokens"]), "y": y_of(row["share"])} for row in rows]
    # A point is labelled only if there is room. The recommended one goes first, so it always is.
    labelled_positions: list[tuple[int, int]] = []
    for point in sorted(points, key=lambda point: point["budget"] != result["recommended"]):
        position = (point["x"], point["y"])
        point["has_label"] = all(math.dist(position, other) > LABEL_ROOM for other in labelled_positions)
        if point["has_label"]:
            labelled_positions.append(position)
    return {
        "points": points,
        "x_ticks": [(tokens, x_of(tokens)) for tokens in range(low, high + 1, step)],
        "y_ticks": [(share, y_of(share)) for share in range(0, 101, 25)],
        "left": LEFT,
        "right": RIGHT,
    }


def _round_step(rough: float) -> int:
    """Rounds up to 1, 2 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10(rough))
    return int(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough))


def _short(number: int) -> str:
    if number >= 1e6:
        return f"{number / 1e6:g}M"
    if number >= 1e3:
        return f"{number / 1e3:g}k"
    return str(number)
