"""Writes a material's description as the GLSL that decides whether a fragment counts."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...scene.alpha.expression import (
    Attribute,
    Backfacing,
    Operation,
    Ramp,
    Texel,
    Value,
    in_order,
    inputs_of,
)
from ...scene.alpha.images import Images
from ..query import SkipRule


@dataclass
class MaterialTest:
    """GLSL `lines`, and the inputs that the lines read.

    `attributes` are packed into the vec4s `value0`, `value1` and so on. `planes` are the
    single-channel textures `plane0`, `plane1` and so on. The lines contain no user-chosen name.
    """

    lines: list[str] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    planes: list[np.ndarray] = field(default_factory=list)


def write(rule: SkipRule, images: Images) -> MaterialTest:
    test = MaterialTest()
    names: dict[Value, str] = {}
    for step in in_order(*(value for value in (rule.alpha, rule.glass) if value is not None)):
        if isinstance(step, float):
            names[step] = f"({float(np.clip(np.nan_to_num(step), -1e38, 1e38)):.9e})"
        else:
            names[step] = f"step{len(test.lines)}"
            source = _source(step, [names[each] for each in inputs_of(step)], test, images)
            test.lines.append(f"float {names[step]} = {source};")
    if rule.threshold:
        test.lines.append(f"counts = counts && {names[rule.alpha]} >= settings.rules.x;")
    if rule.glass is not None:
        test.lines.append(f"counts = counts && {names[rule.glass]} <= 0.5 * {names[rule.alpha]};")
    if rule.culls:
        test.lines.append("counts = counts && !behind;")
    return test


def _source(step: Value, inputs: list[str], test: MaterialTest, images: Images) -> str:
    match step:
        case Operation():
            return f"op_{step.name}({', '.join(inputs)})"
        case Attribute():
            if step not in test.attributes:
                test.attributes.append(step)
            index = test.attributes.index(step)
            return f"value{index // 4}[{index % 4}]"
        case Texel():
            values, is_srgb = images.plane(step)
            sampled = _sample(
                step.smooth, _plane(values, test), f"vec2({', '.join(inputs)})", step.wrap
            )
            return f"from_srgb({sampled})" if is_srgb else sampled
        case Ramp():
            table = _plane(step.table, test)
            uv = f"ramp_uv({table}, {inputs[0]}, {str(step.smooth).lower()})"
            return _sample(step.smooth, table, uv, "EXTEND")
    assert isinstance(step, Backfacing)
    return "behind ? 1.0 : 0.0"


def _plane(values: np.ndarray, test: MaterialTest) -> str:
    if not any(each is values for each in test.planes):
        test.planes.append(values)
    return f"plane{[each is values for each in test.planes].index(True)}"


def _sample(smooth: bool, plane: str, uv: str, wrap: str) -> str:
    return f"sample_{'linear' if smooth else 'closest'}({plane}, {uv}, WRAP_{wrap})"
