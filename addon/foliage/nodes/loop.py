"""Makes motion repeat. A period of zero, in seconds, leaves everything as it is."""

from __future__ import annotations

import math

from ...blender.nodes import fields as f
from ...blender.nodes.tree import Socket, Value

_LONGEST_FADE = 18.0


def phase(rate: Value, period: Socket) -> Socket:
    """Returns the time times `rate`, which is rounded to whole turns in a period."""
    tree = period.tree
    rate = tree.math("ADD", rate, 0.0)
    turns = (rate.then("ABSOLUTE") * (period / math.tau) + 0.5).then("FLOOR").at_least(1.0)
    looped = turns * (math.tau / period) * (rate * 1e30).clamped(-1.0, 1.0)
    value_type = "VECTOR" if rate.socket.type == "VECTOR" else "FLOAT"
    return f.switch(period > 0.0, looped, rate, value_type) * f.seconds(tree)


def period_of(length: Socket) -> Socket:
    time = length.tree.node("InputSceneTime")
    return length * (time["Seconds"] / time["Frame"])


def memory(start: Socket, length: Socket) -> Socket:
    """Returns how much of their past plants keep. It fades at the seam, where they have none."""
    passed = (start.tree.node("InputSceneTime")["Frame"] - start).then("FLOORED_MODULO", length)
    fade = f.ramp(passed.at_most(length - passed), 0.0, (length / 4.0).at_most(_LONGEST_FADE))
    return f.switch(length > 0.5, fade, 1.0)
