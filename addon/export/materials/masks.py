"""Bakes a material's alpha into one image, if the alpha depends only on images."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...scene.alpha import expression as ex
from ...scene.alpha.evaluate import work_out
from ...scene.alpha.images import Images
from ...scene.alpha.sockets import UnreadableError

_LEVELS = np.arange(256) / 255
# How many rows of an image are sampled at a time, which bounds the memory used.
_ROWS = 64


class Mask(NamedTuple):
    """`pixels` (height, width) is the alpha, laid out on the mesh as `texel` is.

    `is_image_alpha` means that the alpha is the texel's own alpha channel, cut at any `cutoff`.
    """

    texel: ex.Texel
    pixels: Floats
    is_image_alpha: bool
    cutoff: float | None


def of(alpha: ex.Value, images: Images) -> Mask:
    texels = _texels(alpha)
    first = texels[0]
    if not all(is_same(first.u, each.u) and is_same(first.v, each.v) for each in texels):
        raise UnreadableError("its images are mapped in different ways")
    height, width = np.max([images.plane(each)[0].shape for each in texels], axis=0)
    pixels = np.empty((height, width), np.float32)
    for top in range(0, height, _ROWS):
        rows = np.arange(top, min(top + _ROWS, height))
        u, v = np.meshgrid((np.arange(width) + 0.5) / width, (rows + 0.5) / height)
        found = _evaluate(alpha, lambda texel, u=u, v=v: images.sample(texel, u.ravel(), v.ravel()))
        pixels[rows] = found.reshape(-1, width)
    if all((each.image, each.channel) == (first.image, ex.ALPHA) for each in texels):
        curve = _evaluate(alpha, lambda _: _LEVELS)
        if np.allclose(curve, _LEVELS, atol=1e-3):
            return Mask(first, pixels, True, None)
        cut = int((curve == 0).sum())
        if 0 < cut < len(curve) and not curve[:cut].any() and (curve[cut:] == 1).all():
            return Mask(first, pixels, True, (cut - 0.5) / 255)
    return Mask(first, pixels, False, None)


def _texels(alpha: ex.Value) -> list[ex.Texel]:
    """Lists the texels that the alpha reads. Raises if the alpha reads anything else."""
    steps = [alpha]
    for step in steps:
        if isinstance(step, ex.Attribute | ex.Backfacing):
            reason = "an attribute" if isinstance(step, ex.Attribute) else "Backfacing"
            raise UnreadableError(f"it uses {reason}")
        if not isinstance(step, ex.Texel):
            steps += [each for each in ex.inputs_of(step) if each not in steps]
    return [step for step in steps if isinstance(step, ex.Texel)]


def _evaluate(alpha: ex.Value, sample: Callable[..., Floats]) -> Floats:
    known: dict[ex.Value, Any] = {}
    with np.errstate(all="ignore"):
        for step in ex.in_order(alpha):
            if isinstance(step, ex.Texel):
                known[step] = sample(step)
            elif isinstance(step, ex.Attribute):
                # Attributes feed only the texels' coordinates, which `sample` ignores.
                known[step] = 0.0
            else:
                known[step] = work_out(step, [known[each] for each in ex.inputs_of(step)])
    return np.asarray(np.nan_to_num(known[alpha]))


def is_same(first: ex.Value, second: ex.Value) -> bool:
    """Compares two expressions by their structure."""
    if isinstance(first, ex.Operation) and isinstance(second, ex.Operation):
        return first.name == second.name and all(map(is_same, first.arguments, second.arguments))
    return bool(first == second)
