"""Reduces a material to two expressions: its alpha, and its share of glass."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...blender import compat
from . import expression as ex
from .expression import Value
from .images import Images
from .sockets import NestedSocket, UnreadableError
from .values import ValueReader


@dataclass(frozen=True)
class Description:
    """`alpha` and `glass` are fractions of the surface, so `glass` is at most `alpha`.

    `problem` says why the alpha could not be read, in which case the material is opaque.
    """

    alpha: Value = 1.0
    glass: Value = 0.0
    culls_backfaces: bool = False
    images: frozenset[int] = frozenset()
    problem: str = ""


OPAQUE = Description()


def describe(material: Any, images: Images, prefers_cycles: bool) -> Description:
    tree = compat.shader_tree(material)
    first, second = ("CYCLES", "EEVEE") if prefers_cycles else ("EEVEE", "CYCLES")
    output = tree and (tree.get_output_node(first) or tree.get_output_node(second))
    culls = material.use_backface_culling
    if not output:
        return Description(culls_backfaces=culls)
    shaders = _ShaderReader(ValueReader(images))
    surface = NestedSocket(output.inputs["Surface"])
    is_fog = output.inputs["Volume"].is_linked and not surface.socket.is_linked
    alpha, problem = _or_else(1.0, lambda: 0.0 if is_fog else shaders.alpha(surface))
    glass, _ = _or_else(0.0, lambda: shaders.glass(surface))
    return Description(alpha, glass, culls, frozenset(shaders.values.used_images), problem)


def _or_else(fallback: float, read: Callable[[], Value]) -> tuple[Value, str]:
    try:
        return read(), ""
    except UnreadableError as error:
        return fallback, str(error)
    except RecursionError:
        return fallback, "its chain of nodes is too long"


class _ShaderReader:
    def __init__(self, values: ValueReader) -> None:
        self.values = values
        self._known: dict[tuple[Any, ...], Value] = {}

    def alpha(self, target: NestedSocket) -> Value:
        return self._share(target, self._alpha_of, 1.0)

    def glass(self, target: NestedSocket) -> Value:
        return self._share(target, self._glass_of, 0.0)

    def _share(
        self, target: NestedSocket, of_node: Callable[[NestedSocket], Value], unlinked: float
    ) -> Value:
        out = self.values.links.source(target)
        if not out.socket.is_output:
            return unlinked
        key = (of_node, *out.key)
        if key not in self._known:
            if out.node.type == "MIX_SHADER":
                a, b = (self._share(out.input(i), of_node, unlinked) for i in (1, 2))
                # Most mixes join two solid shaders, and then their factor does not matter.
                self._known[key] = a if a == b else ex.mix(a, b, self._factor(out, 0))
            else:
                self._known[key] = of_node(out)
        return self._known[key]

    def _alpha_of(self, out: NestedSocket) -> Value:
        match out.node.type:
            case "BSDF_PRINCIPLED":
                return self._factor(out, "Alpha")
            case "BSDF_TRANSPARENT":
                return ex.clamp(ex.subtract(1.0, self.values.average(out.input("Color"))))
            case "EEVEE_SPECULAR":
                return ex.subtract(1.0, self._factor(out, "Transparency"))
            case "ADD_SHADER":
                both = ex.add(self.alpha(out.input(0)), self.alpha(out.input(1)))
                return ex.clamp(ex.subtract(both, 1.0))
            case "SCRIPT":
                raise UnreadableError("it uses a Script")
        return 1.0

    def _glass_of(self, out: NestedSocket) -> Value:
        match out.node.type:
            case "BSDF_PRINCIPLED":
                share = self._factor(out, "Transmission Weight")
                return 0.0 if share == 0.0 else ex.multiply(share, self._factor(out, "Alpha"))
            case "BSDF_GLASS" | "BSDF_REFRACTION":
                return 1.0
            case "ADD_SHADER":
                return ex.operate("MAXIMUM", self.glass(out.input(0)), self.glass(out.input(1)))
        return 0.0

    def _factor(self, out: NestedSocket, name: str | int) -> Value:
        return ex.clamp(self.values.number(out.input(name)))
