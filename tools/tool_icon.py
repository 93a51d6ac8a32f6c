"""Writes the Pick tool's icon, a tuft of grass with a pointer: `python3 -m tools.tool_icon`."""

from __future__ import annotations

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


def icon_bytes() -> bytes:
    grass = _blade(66, -42, 125) + _blade(86, -8, 190) + _blade(106, 52, 175)
    pointer: list[Triangle] = [
        ((150, 156), (150, 48), (176, 72)),
        ((150, 156), (176, 72), (194, 80)),
        ((150, 156), (194, 80), (228, 80)),
        ((176, 72), (194, 32), (212, 40)),
        ((176, 72), (212, 40), (194, 80)),
    ]
    corners = [
        round(value) for triangle in grass + pointer for point in triangle for value in point
    ]
    colors = _GREEN * 3 * len(grass) + _WHITE * 3 * len(pointer)
    return b"VCO\0" + bytes([255, 255, 0, 0, *corners, *colors])


if __name__ == "__main__":
    (ROOT / "addon/ui/pick/tool_icon.dat").write_bytes(icon_bytes())
