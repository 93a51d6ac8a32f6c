"""Turns the number, colour and vector nodes of a shader tree into expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from mathutils import Euler, Matrix, Vector

from ...blender.lookup import uid_of
from . import expression as ex
from .expression import ALPHA, Attribute, Backfacing, Ramp, Texel, Value
from .images import Images
from .sockets import Links, NestedSocket, UnreadableError

Triple = tuple[Value, Value, Value]

_LUMINANCE = (0.2126, 0.7152, 0.0722)
_AVERAGE = (1 / 3, 1 / 3, 1 / 3)
_RAMP_STEPS = 256
_BLENDS = {"MULTIPLY", "ADD", "SUBTRACT"}
_BY_CHANNEL = {*_BLENDS, "DIVIDE", "MINIMUM", "MAXIMUM", "ABSOLUTE", "FLOOR", "MULTIPLY_ADD"}


class ValueReader:
    """Reads one material once, and caches each socket. `used_images` collects the images' uids."""

    def __init__(self, images: Images) -> None:
        self.links = Links()
        self.used_images: set[int] = set()
        self._images = images
        self._known: dict[tuple[int, ...], Value | Triple] = {}

    def number(self, target: NestedSocket) -> Value:
        source = self.links.source(target)
        value = self._value(source)
        if not isinstance(value, tuple):
            return value
        if value[0] == value[1] == value[2]:
            return value[0]
        return ex.weighted_sum(value, _LUMINANCE if source.socket.type == "RGBA" else _AVERAGE)

    def triple(self, target: NestedSocket) -> Triple:
        value = self._value(self.links.source(target))
        return value if isinstance(value, tuple) else (value, value, value)

    def average(self, target: NestedSocket) -> Value:
        value = self.triple(target)
        return value[0] if value[0] == value[1] == value[2] else ex.weighted_sum(value, _AVERAGE)

    def image_coordinates(self, out: NestedSocket) -> tuple[Value, Value]:
        """Returns the U and V at which the Image Texture node of an output samples its image."""
        if out.node.projection != "FLAT":
            raise _unreadable(out, out.node.projection)
        is_linked = self.links.source(out.input(0)).socket.is_output
        extra = out.node.texture_mapping
        u, v, _ = _mapped(
            self.triple(out.input(0)) if is_linked else _uv(""),
            extra.vector_type,
            extra.translation,
            extra.rotation,
            extra.scale,
        )
        return u, v

    def _value(self, source: NestedSocket) -> Value | Triple:
        if source.key not in self._known:
            is_constant = not source.socket.is_output or source.node.type in {"VALUE", "RGB"}
            read = ValueReader._constant if is_constant else _READERS.get(source.node.type)
            if read is None:
                raise _unreadable(source)
            self._known[source.key] = read(self, source)
        return self._known[source.key]

    def _constant(self, source: NestedSocket) -> Value | Triple:
        value = getattr(source.socket, "default_value", 0.0)
        if isinstance(value, int | float):
            return float(value)
        x, y, z = (*value, 0.0)[:3]
        return float(x), float(y), float(z)

    def _math(self, out: NestedSocket) -> Value:
        name = out.node.operation
        if name not in ex.OPERATIONS:
            raise _unreadable(out, name)
        value = ex.operate(
            name, *(self.number(out.input(i)) for i in range(ex.OPERATIONS[name][0]))
        )
        return ex.clamp(value) if out.node.use_clamp else value

    def _vector_math(self, out: NestedSocket) -> Triple:
        name = out.node.operation
        if name == "SCALE":
            scale = self.number(out.input(3))
            return _each(lambda value: ex.multiply(value, scale), self.triple(out.input(0)))
        if name not in _BY_CHANNEL:
            raise _unreadable(out, name)
        inputs = [self.triple(out.input(i)) for i in range(ex.OPERATIONS[name][0])]
        return _each(lambda *values: ex.operate(name, *values), *inputs)

    def _clamp(self, out: NestedSocket) -> Value:
        value, low, high = (self.number(out.input(i)) for i in range(3))
        if out.node.clamp_type == "RANGE":
            return _clamp_between(value, low, high)
        return ex.clamp(value, low, high)

    def _map_range(self, out: NestedSocket) -> Value:
        if (out.node.data_type, out.node.interpolation_type) != ("FLOAT", "LINEAR"):
            raise _unreadable(out, out.node.interpolation_type)
        value, low, high, new_low, new_high = (self.number(out.input(i)) for i in range(5))
        share = ex.operate("DIVIDE", ex.subtract(value, low), ex.subtract(high, low))
        value = ex.mix(new_low, new_high, share)
        return _clamp_between(value, new_low, new_high) if out.node.clamp else value

    def _invert(self, out: NestedSocket) -> Triple:
        share = self.number(out.input(0))
        return _each(lambda c: ex.mix(c, ex.subtract(1.0, c), share), self.triple(out.input(1)))

    def _mix(self, out: NestedSocket) -> Value | Triple:
        node = out.node
        data_type = getattr(node, "data_type", "RGBA")
        if data_type == "VECTOR" and node.factor_mode != "UNIFORM":
            raise _unreadable(out, node.factor_mode)
        factor, first, second = (NestedSocket(s, out.groups) for s in node.inputs if s.enabled)
        share = self.number(factor)
        if getattr(node, "clamp_factor", True):
            share = ex.clamp(share)
        if data_type == "FLOAT":
            return ex.mix(self.number(first), self.number(second), share)
        blend = node.blend_type if data_type == "RGBA" else "MIX"
        if blend != "MIX" and blend not in _BLENDS:
            raise _unreadable(out, blend)
        clamps = data_type == "RGBA" and getattr(
            node, "clamp_result", getattr(node, "use_clamp", False)
        )

        def channel(a: Value, b: Value) -> Value:
            value = ex.mix(a, b if blend == "MIX" else ex.operate(blend, a, b), share)
            return ex.clamp(value) if clamps else value

        return _each(channel, self.triple(first), self.triple(second))

    def _ramp(self, out: NestedSocket) -> Value | Triple:
        ramp, position = out.node.color_ramp, self.number(out.input(0))
        table = np.array([ramp.evaluate(step / _RAMP_STEPS)[:] for step in range(_RAMP_STEPS + 1)])
        smooth = ramp.interpolation != "CONSTANT"
        if out.socket.type != "RGBA":
            return Ramp(table[:, ALPHA], position, smooth)
        if (table[:, :3] == table[:, :1]).all():
            return Ramp(table[:, 0], position, smooth)
        return _each(lambda channel: Ramp(table[:, channel], position, smooth), (0, 1, 2))

    def _separate(self, out: NestedSocket) -> Value:
        if getattr(out.node, "mode", "RGB") != "RGB":
            raise _unreadable(out, out.node.mode)
        return self.triple(out.input(0))[list(out.node.outputs).index(out.socket)]

    def _combine(self, out: NestedSocket) -> Triple:
        if getattr(out.node, "mode", "RGB") != "RGB":
            raise _unreadable(out, out.node.mode)
        return _each(lambda index: self.number(out.input(index)), (0, 1, 2))

    def _to_grey(self, out: NestedSocket) -> Value:
        return ex.weighted_sum(self.triple(out.input(0)), _LUMINANCE)

    def _mapping(self, out: NestedSocket) -> Triple:
        settings = [self.triple(out.input(index)) for index in (1, 2, 3)]
        if not all(isinstance(value, float) for triple in settings for value in triple):
            raise _unreadable(out, "varying inputs")
        if out.node.vector_type == "NORMAL":
            raise _unreadable(out, "NORMAL")
        return _mapped(self.triple(out.input(0)), out.node.vector_type, *settings)

    def _coordinates(self, out: NestedSocket) -> Value | Triple:
        if out.socket.identifier == "Backfacing":
            return Backfacing()
        if out.socket.identifier != "UV" or out.node.from_instancer:
            raise _unreadable(out, out.socket.name)
        return _uv(getattr(out.node, "uv_map", ""))

    def _attribute(self, out: NestedSocket) -> Value | Triple:
        node = out.node
        if getattr(node, "attribute_type", "GEOMETRY") != "GEOMETRY":
            raise _unreadable(out, node.attribute_type)
        name, default = (
            (node.layer_name, "COLOR") if node.type == "VERTEX_COLOR" else (node.attribute_name, "")
        )
        if out.socket.identifier == "Alpha":
            return Attribute(name, default, ALPHA)
        channels = _each(lambda channel: Attribute(name, default, channel), (0, 1, 2))
        return ex.weighted_sum(channels, _AVERAGE) if out.socket.type == "VALUE" else channels

    def _light_path(self, out: NestedSocket) -> Value:
        if out.socket.identifier == "Ray Length":
            raise _unreadable(out, out.socket.name)
        return float(out.socket.identifier == "Is Camera Ray")

    def _image(self, out: NestedSocket) -> Value | Triple:
        node, image = out.node, out.node.image
        if image is None:
            raise UnreadableError(f'"{node.name}" has no image')
        uid = uid_of(image)
        self.used_images.add(uid)
        self._images.check(uid)
        u, v = self.image_coordinates(out)

        def texel(channel: int) -> Value:
            if channel == ALPHA and image.alpha_mode == "NONE":
                return 1.0
            return Texel(uid, channel, u, v, node.extension, node.interpolation != "Closest")

        if out.socket.type != "RGBA":
            return texel(ALPHA)
        # Blender darkens the colour by the alpha, unless the tree uses that alpha itself.
        darkens = not (
            node.outputs[1].is_linked
            or image.alpha_mode == "CHANNEL_PACKED"
            or image.colorspace_settings.is_data
        )
        coverage = texel(ALPHA) if darkens else 1.0
        return _each(lambda channel: ex.multiply(texel(channel), coverage), (0, 1, 2))


_READERS: dict[str, Callable[[ValueReader, NestedSocket], Value | Triple]] = {
    "MATH": ValueReader._math,
    "VECT_MATH": ValueReader._vector_math,
    "CLAMP": ValueReader._clamp,
    "MAP_RANGE": ValueReader._map_range,
    "INVERT": ValueReader._invert,
    "MIX": ValueReader._mix,
    "MIX_RGB": ValueReader._mix,
    "VALTORGB": ValueReader._ramp,
    "SEPARATE_COLOR": ValueReader._separate,
    "SEPXYZ": ValueReader._separate,
    "COMBINE_COLOR": ValueReader._combine,
    "COMBXYZ": ValueReader._combine,
    "RGBTOBW": ValueReader._to_grey,
    "MAPPING": ValueReader._mapping,
    "TEX_COORD": ValueReader._coordinates,
    "UVMAP": ValueReader._coordinates,
    "NEW_GEOMETRY": ValueReader._coordinates,
    "ATTRIBUTE": ValueReader._attribute,
    "VERTEX_COLOR": ValueReader._attribute,
    "LIGHT_PATH": ValueReader._light_path,
    "TEX_IMAGE": ValueReader._image,
}


def _each(function: Callable[..., Value], *triples: Any) -> Triple:
    x, y, z = map(function, *triples)
    return x, y, z


def _uv(name: str) -> Triple:
    return Attribute(name, "UV", 0), Attribute(name, "UV", 1), 0.0


def _clamp_between(value: Value, a: Value, b: Value) -> Value:
    return ex.clamp(value, ex.operate("MINIMUM", a, b), ex.operate("MAXIMUM", a, b))


def _mapped(vector: Triple, vector_type: str, location: Any, rotation: Any, scale: Any) -> Triple:
    rotation_matrix: Any = Euler(rotation).to_matrix()
    if vector_type == "TEXTURE":
        matrix = (
            Matrix.Diagonal([1 / side if side else 0.0 for side in scale])
            @ rotation_matrix.transposed()
        )
        shift = -(matrix @ Vector(location))
    else:
        matrix = rotation_matrix @ Matrix.Diagonal(scale)
        shift = Vector(location if vector_type == "POINT" else (0, 0, 0))
    return _each(lambda row, last: ex.add(ex.weighted_sum(vector, row[:]), last), matrix, shift)


def _unreadable(out: NestedSocket, setting: str = "") -> UnreadableError:
    detail = f" ({setting.replace('_', ' ').title()})" if setting else ""
    return UnreadableError(f"it uses {out.node.bl_label}{detail}")
