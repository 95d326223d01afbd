"""Charts. Each is one Vega-Lite spec, which a browser draws on a page and vl-convert draws for a file."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from derring import files
from derring.errors import FileError, LimitError
from derring.report.blocks import percent, word
from derring.report.terminal import printable

# Okabe and Ito's colours, which the colour-blind can tell apart. Markers differ as well.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_STYLE = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "title": {"fontSize": 15, "anchor": "start", "offset": 12},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#e3e3e3"},
    "header": {"labelFontSize": 13, "labelFontWeight": "bold"},
    "legend": {"labelFontSize": 12, "labelLimit": 480, "orient": "bottom", "direction": "vertical", "symbolLimit": 0},
    "range": {"category": _COLOURS},
    "view": {"stroke": None},
}
_ADDRESSES = 66 * 2**30  # bytes
_LONGEST = 70


class Line(NamedTuple):
    label: str
    xs: Sequence[int | str]
    ys: Sequence[float]
    goals: Sequence[tuple[int, float]] = ()


class Chart(NamedTuple):
    title: str
    across: str  # empty where each line is one value, drawn as a bar
    panels: dict[str, list[Line]]
    up: str = "chance of success"
    format: str = ""  # of a value that is no chance, as both Python and D3 write it


def _label(text: object) -> str:
    words = " ".join(printable(word(text)).split())
    return words if len(words) <= _LONGEST else f"...{words[3 - _LONGEST :]}"


def spec(chart: Chart, narrow: bool = False) -> dict[str, Any]:
    """Users' words go in only as data and as titles, and never into an expression."""
    points = [
        {
            "panel": _label(name),
            "line": _label(line.label),
            "x": x if type(x) is int else _label(x),
            "y": y,
            "figure": format(y, chart.format) if chart.format else percent(y),  # rounded as the tables are
            "goal": goal,
        }
        for name, lines in chart.panels.items()
        for line in lines
        for goal, pairs in ((False, zip(line.xs, line.ys, strict=True)), (True, line.goals))
        for x, y in pairs
    ]
    labels = list({point["line"]: None for point in points})
    axis = {"format": chart.format or ".1~%", "tickCount": 5}
    y = {"field": "y", "type": "quantitative", "title": chart.up, "axis": axis}
    tips = [{"field": "line", "title": "what"}, {"field": "figure", "title": chart.up}]
    if chart.across:
        drawn = _lines(chart, y, labels, is_counted=all(type(point["x"]) is int for point in points))
        tips.append({"field": "x", "title": chart.across})
    else:
        drawn = _bars(y, labels, narrow)
    drawn["encoding"]["tooltip"] = tips
    drawn["width"] = 250 if narrow or len(chart.panels) > 1 else 480
    if len(chart.panels) > 1:
        facet = {"field": "panel", "title": None, "sort": list(map(_label, chart.panels))}
        drawn = {
            "facet": facet,
            "columns": 1 if narrow else 3,
            "spec": drawn,
            "resolve": {"axis": {"x": "independent"}},
        }
    only = [_label(name) for name in chart.panels if name and len(chart.panels) == 1]
    title = {"text": printable(chart.title).split(", ") if narrow else printable(chart.title), "subtitle": only}
    return {"title": title, "description": chart.title, "data": {"values": points}, "config": _STYLE, **drawn}


def _lines(chart: Chart, y: dict[str, Any], labels: Sequence[object], *, is_counted: bool) -> dict[str, Any]:
    title = {"ac": "ascending armour class"}.get(chart.across, chart.across)
    counted = {
        "type": "quantitative",
        "scale": {"zero": False, "nice": False},
        "axis": {"tickMinStep": 1, "format": "d"},
    }
    x = {"field": "x", "title": title, **(counted if is_counted else {"type": "ordinal", "sort": None})}
    by_line = {"field": "line", "type": "nominal", "title": None, "scale": {"domain": labels}}
    measured, goals = ([{"filter": {"field": "goal", "equal": is_goal}}] for is_goal in (False, True))
    layers = [
        {"transform": measured, "mark": "line"},
        {
            "transform": measured,
            "mark": {"type": "point", "filled": True, "size": 45, "opacity": 1},
            "encoding": {"shape": by_line},
        },
    ]
    if any(line.goals for lines in chart.panels.values() for line in lines):
        layers.append({"transform": goals, "mark": {"type": "point", "size": 260}})
    return {"height": 240, "encoding": {"x": x, "y": y, "color": by_line}, "layer": layers}


def _bars(y: dict[str, Any], labels: Sequence[object], narrow: bool) -> dict[str, Any]:
    names = {
        "field": "line",
        "type": "nominal",
        "title": None,
        "sort": labels,
        "axis": {"labelLimit": 130 if narrow else 420},
    }
    layers = [
        {"mark": {"type": "bar", "color": _COLOURS[0]}},
        {"mark": {"type": "text", "align": "left", "dx": 4}, "encoding": {"text": {"field": "figure"}}},
    ]
    return {"height": {"step": 24}, "encoding": {"x": y, "y": names}, "layer": layers}


def _check_room() -> None:
    """vl-convert's JavaScript engine reserves far more addresses than it uses, and aborts the process if it cannot."""
    if sys.platform == "linux":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _ADDRESSES:
            raise LimitError(
                "A chart cannot be saved while this computer caps derring's memory with ulimit -v. "
                "Leave out the chart, or look at it with derring serve."
            )


def draw(chart: Chart, kind: str) -> bytes:
    _check_room()
    import vl_convert

    if kind == "png":
        return vl_convert.vegalite_to_png(spec(chart), scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec(chart), allowed_base_urls=[]).encode()


def save(chart: Chart, path: files.PathLike, overwrite: bool) -> None:
    from derring.seal import sealed

    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in ("svg", "png"):
        raise FileError(f"A chart is saved as SVG or PNG. End {path} with .svg or .png.")
    files.write(path, sealed(draw(chart, kind)), overwrite=overwrite)
