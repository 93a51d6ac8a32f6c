"""Writes the tools' icons, each with a tuft of grass: `python3 -m tools.tool_icon`."""

from __future__ import annotations

import math
from collections.abc import Callable

from .locations import ROOT

Point = tuple[float, float]
Triangle = tuple[Point, Point, Point]

_GREEN, _WHITE = (150, 220, 130, 255), (230, 230, 230, 255)
_STEPS = 6


def _blade(root: float, lean: float, height: float) -> list[Triangle]:
    def side(step: int, sign: int) -> Point:
        along = step / _STEPS
        return root + lean * along**2 + sign * 11 * (1 - along**2), 36 + height * along

    lower = [(side(s, -1), side(s, 1), side(s + 1, 1)) for s in range(_STEPS)]
    return lower + [(side(s, -1), side(s + 1, 1), side(s + 1, -1)) for s in range(_STEPS - 1)]


def _tuft(scale: float = 1.0, x: float = 0.0, y: float = 0.0) -> list[Triangle]:
    blades = _blade(66, -42, 125) + _blade(86, -8, 190) + _blade(106, 52, 175)

    def moved(point: Point) -> Point:
        return x + scale * point[0], y + scale * point[1]

    return [(moved(a), moved(b), moved(c)) for a, b, c in blades]


def _dashes(points: list[Point]) -> list[Triangle]:
    """Three steps of every four along a loop."""
    triangles: list[Triangle] = []
    for step, ((x0, y0), (x1, y1)) in enumerate(zip(points, points[1:] + points[:1], strict=True)):
        length = math.hypot(x1 - x0, y1 - y0)
        dx, dy = 5 * (y1 - y0) / length, 5 * (x0 - x1) / length
        a, b, c, d = (x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)
        triangles += [(a, b, c), (a, c, d)] if step % 4 != 1 else []
    return triangles


def _loop(radius_at: Callable[[float], float]) -> list[Point]:
    angles = [math.pi / 4 + step * math.pi / 24 for step in range(48)]
    return [(128 + radius_at(a) * math.cos(a), 128 + radius_at(a) * math.sin(a)) for a in angles]


def _icon(grass: list[Triangle], white: list[Triangle]) -> bytes:
    corners = [round(value) for triangle in grass + white for point in triangle for value in point]
    colors = _GREEN * 3 * len(grass) + _WHITE * 3 * len(white)
    return b"VCO\0" + bytes([255, 255, 0, 0, *corners, *colors])


def icons() -> dict[str, bytes]:
    pointer: list[Triangle] = [
        ((150, 156), (150, 48), (176, 72)),
        ((150, 156), (176, 72), (194, 80)),
        ((150, 156), (194, 80), (228, 80)),
        ((176, 72), (194, 32), (212, 40)),
        ((176, 72), (212, 40), (194, 80)),
    ]
    loops = {
        "box": _loop(lambda a: 90 / max(abs(math.cos(a)), abs(math.sin(a)))),
        "lasso": _loop(lambda a: 92 + 17 * math.sin(3 * a + 1)),
        "circle": _loop(lambda _: 98),
    }
    brush: list[Triangle] = [
        ((214, 226), (170, 122), (192, 112)),
        ((214, 226), (192, 112), (228, 220)),
        ((166, 112), (152, 70), (190, 102)),
        ((152, 70), (180, 62), (190, 102)),
        ((152, 70), (146, 34), (180, 62)),
    ]
    return {
        "pick/tool_icon.dat": _icon(_tuft(), pointer),
        "plants/brush/tool_icon.dat": _icon(_tuft(0.8, 0, 6), brush),
    } | {
        f"marquee/{name}_icon.dat": _icon(_tuft(0.62, 72, 48), _dashes(loop))
        for name, loop in loops.items()
    }


if __name__ == "__main__":
    for path, content in icons().items():
        (ROOT / "addon/ui" / path).write_bytes(content)
