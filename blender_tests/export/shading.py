"""Runs the reference shader on a glTF file's vertices, as an engine's vertex stage would."""

import json
from pathlib import Path

import bpy
import gpu
import numpy as np
from bl_ext.user_default.tussock.export import engines
from bl_ext.user_default.tussock.picking.gpu import context

from blender_tests.export.gltf_reader import TO_BLENDER

_SHADER = Path(engines.__file__).with_name("shaders") / "tussock_bend.glsl"
_WIDTH = 256
_MAIN = """
void main()
{
  mat3 model = mat3(x.xyz, y.xyz, z.xyz);
  vec3 root = model * root_plant.xyz + vec3(x.w, y.w, z.w);
  vec3 force = tussock_force(forces, root, bounds, scale, tile.xy, tile.zw);
  moved = tussock_bend(pin_baked.x, arm_axis, model, plant, settings, force, pin_baked.yzw, time);
  if (words.w > 0.5) {
    moved = tussock_arch(
        pin_baked.x, arm_axis, words.xyz, arch, model, plant, settings, force, pin_baked.yzw, time);
  }
  gl_Position = vec4(pixel.xy, 0.0, 1.0);
  gl_PointSize = 1.0;
}
"""


def inputs_of(gltf):
    """Each vertex's rest in Blender's world, and its inputs by name."""
    rests, found = [], []
    for placed in gltf.with_meshes():
        rests.append(gltf.points(placed))
        count, extras = len(rests[-1]), placed.extras
        color, uvs = np.zeros((count, 3)), np.zeros((count, 8))
        if "tussock_foliage" in extras and "tussock_uv_set" in extras:
            color = gltf.attribute(placed, f"COLOR_{extras['tussock_color_set']}")
            sets = (f"TEXCOORD_{extras['tussock_uv_set'] + n}" for n in range(4))
            uvs = np.hstack([gltf.attribute(placed, name) for name in sets])
        words = np.zeros((count, 4))
        if "tussock_arch" in extras:
            sets = (f"TEXCOORD_{extras['tussock_uv_set'] + n}" for n in (4, 5))
            words = np.hstack([gltf.attribute(placed, name) for name in sets])
            words[:, 3] = 1
        own = np.c_[uvs[:, 3], color[:, 1:3], np.ones(count)]
        values = {
            "pin_baked": np.c_[color[:, 0], np.zeros((count, 3))],
            "root_plant": uvs[:, :4],
            "arm_axis": uvs[:, 4:],
            "words": words,
            "arch": extras.get("tussock_arch", (0, 0, 0, 0)),
            "plant": extras.get("tussock_plant", own),
            "settings": extras.get("tussock_foliage", (0, 0, 1, 0)),
        }
        values |= {n: (*placed.matrix[:3, i], placed.matrix[i, 3]) for i, n in enumerate("xyz")}
        found.append({name: np.broadcast_to(each, (count, 4)) for name, each in values.items()})
    return np.concatenate(rests), {n: np.concatenate([each[n] for each in found]) for n in found[0]}


def offsets(inputs, time, bake=None, frame=0):
    """In Blender's world. `bake` is a force texture's JSON file."""
    return run(_SHADER.read_text() + _MAIN, inputs, time, bake, frame) @ TO_BLENDER.T


def run(source, inputs, time, bake, frame):
    """Returns the `moved` that a vertex shader gives for each row of the (n, 4) inputs."""
    context.require()
    count = len(inputs["x"])
    height = -(-count // _WIDTH)
    cells = np.stack(np.divmod(np.arange(count), _WIDTH)[::-1], axis=1)
    inputs = inputs | {"pixel": np.c_[(cells + 0.5) / (_WIDTH, height) * 2 - 1, cells]}
    layout = gpu.types.GPUVertFormat()
    for name in inputs:
        layout.attr_add(id=name, comp_type="F32", len=4, fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, count)
    for name, values in inputs.items():
        buffer.attr_fill(name, np.ascontiguousarray(values, np.float32))
    shader, target = (
        _shader(source, inputs),
        gpu.types.GPUTexture((_WIDTH, height), format="RGBA32F"),
    )
    texture, uniforms = _texture(bake, frame)
    canvas = gpu.types.GPUFrameBuffer(color_slots=target)
    with canvas.bind():
        canvas.clear(color=(np.nan,) * 4)
        gpu.state.blend_set("NONE")
        gpu.state.program_point_size_set(True)
        shader.bind()
        shader.uniform_sampler("forces", texture)
        for name, value in (uniforms | {"time": time}).items():
            shader.uniform_float(name, value)
        gpu.types.GPUBatch(type="POINTS", buf=buffer).draw(shader)
        gpu.state.program_point_size_set(False)
        pixels = canvas.read_color(0, 0, _WIDTH, height, 4, 0, "FLOAT")
    return np.array(pixels.to_list()).reshape(-1, 4)[:count, :3]


def _shader(source, inputs):
    info, between = gpu.types.GPUShaderCreateInfo(), gpu.types.GPUStageInterfaceInfo("bend")
    between.flat("VEC3", "moved")
    for slot, name in enumerate(inputs):
        info.vertex_in(slot, "VEC4", name)
    for kind, name in ("VEC4", "bounds"), ("VEC4", "tile"), ("FLOAT", "scale"), ("FLOAT", "time"):
        info.push_constant(kind, name)
    info.sampler(0, "FLOAT_2D", "forces")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(source)
    info.fragment_source("void main() { result = vec4(moved, 1.0); }")
    return gpu.shader.create_from_info(info)


def _texture(bake, frame):
    pixels, uniforms = np.zeros((1, 1, 4), np.float32), {"bounds": (0, 0, 1, 1), "scale": 0}
    tile = 0, 0, 1, 1
    if bake:
        sheet = json.loads(bake.read_text())
        columns, rows = sheet["flipbook"]
        image = bpy.data.images.load(str(bake.with_name(sheet["file"])))
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        # An engine puts the file's top row first.
        pixels = np.array(image.pixels[:], np.float32).reshape(*image.size[:][::-1], 4)[::-1].copy()
        bounds, tile = sheet["bounds"], (frame % columns, frame // columns, columns, rows)
        uniforms = {"bounds": (*bounds["min"], *bounds["max"]), "scale": sheet["scale"]}
    data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())
    texture = gpu.types.GPUTexture(pixels.shape[1::-1], format="RGBA32F", data=data)
    if hasattr(texture, "filter_mode"):
        texture.filter_mode(True)
    return texture, uniforms | {"tile": tile}
