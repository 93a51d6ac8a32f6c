"""Builds the shaders from their .glsl files."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.errors import GpuError
from .alpha_glsl import MaterialTest
from .context import gpu
from .resources import ROW_LENGTH, kept

GROUP_SIZE = 64
# One R32UI texture each: under OpenGL, Python cannot read an integer target of several channels.
TARGETS = ("id", "triangle", "level")

# The limits that every GPU offers, minus what the id pass itself uses.
_MAX_PLANES = 12
_MAX_ATTRIBUTES = 32
# An estimate, so that the memory budget also limits the number of shaders.
_SHADER_BYTES = 2**20

# The error of each shader that failed. A retry would fail too, so loading a file keeps these.
_refusals: dict[tuple[str, ...], str] = {}


def id_pass(test: MaterialTest) -> Any:
    return _shader(("id_pass", *test.lines), lambda: _id_pass_info(test))


def has_id_pass() -> bool:
    """Returns whether the id pass compiles.

    Before 4.5, Python cannot declare a depth write, so Metal refuses every id pass shader.
    """
    try:
        id_pass(MaterialTest())
    except GpuError:
        return False
    return True


def tint(test: MaterialTest) -> Any:
    return _shader(("tint", *test.lines), lambda: _tint_info(test))


def rays() -> Any:
    return _shader(("rays",), _rays_info)


def _shader(key: tuple[str, ...], describe: Callable[[], Any]) -> Any:
    if key in _refusals:
        raise GpuError(_refusals[key])
    try:
        return kept.get(("shader", *key), lambda: _compile(describe()))
    except GpuError as error:
        _refusals[key] = str(error)
        raise


def _id_pass_info(test: MaterialTest) -> Any:
    between = gpu.types.GPUStageInterfaceInfo("id_pass")
    between.smooth("VEC3", "view_position")
    between.flat("IVEC3", "identity")
    info = _instanced_info("id_pass", "PassSettings", between, test)
    info.push_constant("INT", "first_id")
    for slot, name in enumerate(TARGETS):
        info.sampler(1 + len(test.planes) + slot, "UINT_2D", f"peeled_{name}")
        info.fragment_out(slot, "UINT", f"found_{name}")
    if hasattr(info, "depth_write"):
        info.depth_write("ANY")
    return info


def _tint_info(test: MaterialTest) -> Any:
    between = gpu.types.GPUStageInterfaceInfo("tint")
    between.flat("INT", "mirrored")
    info = _instanced_info("tint", "TintSettings", between, test)
    info.fragment_out(0, "VEC4", "tinted")
    return info


def _instanced_info(name: str, settings: str, between: Any, test: MaterialTest) -> Any:
    """Returns the create info shared by shaders that draw instances with a material test."""
    if len(test.planes) > _MAX_PLANES or len(test.attributes) > _MAX_ATTRIBUTES:
        raise GpuError(
            f"A material's alpha uses over {_MAX_PLANES} image channels and ramps, or over "
            f"{_MAX_ATTRIBUTES} attribute channels. Simplify the material, "
            'or use method="octree".'
        )
    info = gpu.types.GPUShaderCreateInfo()
    info.typedef_source(_read(f"{name}_types"))
    info.uniform_buf(0, settings, "settings")
    info.sampler(0, "FLOAT_2D", "matrices")
    for index in range(len(test.planes)):
        info.sampler(1 + index, "FLOAT_2D", f"plane{index}")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_in(1, "INT", "triangle")
    packs = range(-(-len(test.attributes) // 4))
    for pack in packs:
        info.vertex_in(2 + pack, "VEC4", f"corner{pack}")
        between.smooth("VEC4", f"value{pack}")
    info.vertex_out(between)
    passing = "".join(f"value{pack} = corner{pack};\n" for pack in packs)
    info.vertex_source(_read("common", f"{name}.vert").replace("PASS_ATTRIBUTES", passing))
    fragment = _read("material", f"{name}.frag")
    info.fragment_source(fragment.replace("MATERIAL_TEST", "\n".join(test.lines)))
    return info


def _rays_info() -> Any:
    info = gpu.types.GPUShaderCreateInfo()
    info.local_group_size(GROUP_SIZE, 1, 1)
    info.push_constant("INT", "ray_count")
    info.push_constant("INT", "first_placement")
    for slot, name in enumerate(("rays", "scene", "meshes")):
        info.sampler(slot, "FLOAT_2D", name)
    info.image(3, "RGBA32F", "FLOAT_2D", "answers", qualifiers={"WRITE"})
    info.compute_source(_read("common", "rays.comp"))
    return info


def _compile(info: Any) -> tuple[Any, int]:
    info.define("ROW_LENGTH", str(ROW_LENGTH))
    try:
        return gpu.shader.create_from_info(info), _SHADER_BYTES
    except Exception as error:
        raise GpuError(f'This GPU refused a shader ({error}). Use method="octree".') from error


def _read(*names: str) -> str:
    return "".join(Path(__file__).with_name(f"{name}.glsl").read_text("utf-8") for name in names)
