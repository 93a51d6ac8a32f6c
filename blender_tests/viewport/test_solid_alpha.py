"""As Shown, against the window's own pixels."""

import bpy
import numpy as np
from bl_ext.user_default.tussock.ui.instances import highlight
from bl_ext.user_default.tussock.ui.pick import hover

from tools import scenery

# The middles of the card's stripes, whose alphas are these.
STRIPES, ALPHAS = [(x, 0, 1) for x in (-3, -1, 1, 3)], (0, 0.06, 0.3, 1)


def card_over_a_floor(ui):
    """A green card over a red floor, from above."""
    pixels = [[(0, 1, 0, alpha) for alpha in np.repeat(ALPHAS, 8)]] * 4
    image = scenery.image("Stripes", pixels)
    card = scenery.quad("Card", (0, 0, 1), 8, scenery.material("Card", texture=image))
    scenery.quad("Floor", size=10, material=scenery.material("Floor", (1, 0, 0)))
    ui.space.shading.color_type, ui.space.shading.light = "TEXTURE", "FLAT"
    yield from ui.look((0, 0, 22), kind="ORTHO")
    return card, image


def drawn_at(ui, location):
    yield from ui.move((ui.window.width - 100, 300))
    yield from ui.settle()
    x, y = np.add(ui.pixel_of(location), (ui.window.x, ui.window.y))
    red, green, _ = ui.screenshot()[y + 30, x]
    return "Card" if green > red else "Floor"


def test_hover_clicks_and_marquees_meet_what_solid_draws(ui):
    _, image = yield from card_over_a_floor(ui)
    for image.alpha_mode, clear in ("CHANNEL_PACKED", 0), ("STRAIGHT", 2):
        drawn = []
        for stripe in STRIPES:
            drawn.append((yield from drawn_at(ui, stripe)))
        assert drawn == ["Floor"] * clear + ["Card"] * (4 - clear), drawn
        for ui.settings.method in "OCTREE", "GPU", "HYBRID":
            for stripe, name in zip(STRIPES, drawn, strict=True):
                yield from ui.expect(stripe, name)
                assert hover.current().title == name
            yield from ui.use_tool("box")
            for stripe, name in zip(STRIPES, drawn, strict=True):
                yield from ui.drag([np.add(stripe, (d, d, 0)) for d in (-0.5, 0, 0.5)])
                assert ui.selected == [name], (ui.settings.method, stripe, ui.selected)
            yield from ui.use_tool()


def test_the_pink_highlight_covers_what_solid_draws(ui):
    card, image = yield from card_over_a_floor(ui)
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    scenery.scatter_at("Scatter", [(0, 0, 1), (30, 0, 0)], card)
    card.hide_set(True)
    counts = []
    for image.alpha_mode in "STRAIGHT", "CHANNEL_PACKED":
        yield from ui.click((7, 0, 0))
        plain = ui.screenshot().astype(int)
        yield from ui.click(STRIPES[3])
        assert highlight.count(ui.window.scene) == 1
        yield from ui.move((ui.window.width - 100, 300))
        for _ in range(100):
            yield from ui.settle()
            red, green, _ = (ui.screenshot() - plain).transpose(2, 0, 1)
            if (count := np.count_nonzero((red > 80) & (green < 30))) > 5000:
                break
        ui.screenshot(f"pink-{image.alpha_mode.lower()}")
        counts.append(count)
    assert abs(counts[0] / counts[1] - 0.5) < 0.05, counts
