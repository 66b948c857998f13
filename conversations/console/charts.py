"""Coordinates for the charts, which are SVG drawn on the server."""

import math
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 52, 620, 28, 250
COLUMN_BASE = 170
LABEL_ROOM = 22
TICKS = 5


def columns(days: list[dict[str, Any]], series: dict[str, str]) -> dict[str, Any]:
    """A stacked column for each day. `series` gives the label of each figure that is drawn."""
    highest = max(sum(day[name] for name in series) for day in days)
    step = _round_step(max(highest, 3) / 3)
    top, slot = step * max(math.ceil(highest / step), 1), (RIGHT - LEFT) / len(days)

    def y_of(value: float) -> float:
        return round(COLUMN_BASE - (COLUMN_BASE - 10) * value / top, 1)

    bars = []
    for place, day in enumerate(days):
        below = 0
        for number, name in enumerate(series):
            if day[name]:
                box = {"x": round(LEFT + slot * (place + 0.15), 1), "y": y_of(below + day[name])}
                box |= {"width": round(slot * 0.7, 1), "height": round(y_of(below) - y_of(below + day[name]), 1)}
                bars.append(box | {"series": number, "day": day["day"], "label": series[name], "value": day[name]})
            below += day[name]
    return {
        "bars": bars,
        "legend": list(series.values()),
        "rows": [(day["day"], [day[name] for name in series]) for day in days],
        "y_ticks": [(_short(value), y_of(value)) for value in range(0, top + 1, step)],
        "x_ticks": [
            (days[n]["day"], round(LEFT + slot * (n + 0.5)))
            for n in range(len(days) - 1, -1, -math.ceil(len(days) / 7))
        ],
    }


def shares(counts: list[tuple[str, int]]) -> list[tuple[str, int, int]]:
    """Each count with its bar's length, in percent of the longest."""
    longest = max((count for _, count in counts), default=0) or 1
    return [(label, count, round(100 * count / longest)) for label, count in counts]


def budget_chart(result: dict[str, Any]) -> dict[str, Any]:
    """The memory lab's chart: references resolved against prompt tokens."""
    rows = result["budgets"]
    least, most = min(row["tokens"] for row in rows), max(row["tokens"] for row in rows)
    step = _round_step(max(most - least, TICKS) / TICKS)
    low, high = step * (least // step), step * (most // step + 1)

    def x_of(tokens: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * (tokens - low) / (high - low))

    def y_of(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * share / 100)

    points = [row | {"x": x_of(row["tokens"]), "y": y_of(row["share"])} for row in rows]
    labelled: list[dict[str, Any]] = []
    for point in sorted(points, key=lambda point: point["budget"] != result["recommended"]):
        point["has_label"] = all(math.dist((point["x"], point["y"]), (p["x"], p["y"])) > LABEL_ROOM for p in labelled)
        labelled += [point] if point["has_label"] else []
    return {
        "points": points,
        "x_ticks": [(tokens, x_of(tokens)) for tokens in range(low, high + 1, step)],
        "y_ticks": [(share, y_of(share)) for share in range(0, 101, 25)],
        "left": LEFT,
        "right": RIGHT,
    }


def _round_step(rough: float) -> int:
    power = 10 ** math.floor(math.log10(rough))
    return int(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough))


def _short(number: int) -> str:
    return f"{number / 1e6:g}M" if number >= 1e6 else f"{number / 1e3:g}k" if number >= 1e3 else str(number)
