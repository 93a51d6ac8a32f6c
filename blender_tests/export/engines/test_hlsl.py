"""glslang compiles the HLSL include, and the result bends the presets' FBX files on the GPU."""

import json
import re
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock.export import engines

from blender_tests.export import gardens, shading
from blender_tests.export.engines import fbx_reader
from tools import plants

INCLUDE = Path(engines.__file__).with_name("shaders") / "tussock_bend.hlsl"
INPUTS = "x", "y", "z", "position_phase", "color", "uv12", "uv3", "settings", "uv45", "arch"
ARGUMENTS = ", ".join(f"float4 {name}" for name in INPUTS)
START = f"""
float3 moved({ARGUMENTS}, float4 texel, float4 bounds, float4 tile, float scale,
             float time, out float3 uv)
{{
  float4x4 model = float4x4(x, y, z, float4(0, 0, 0, 1));
"""
# Each uses the include as docs/unity.md or docs/unreal.md says.
SOURCES = {
    "unity": f"""
#include "{INCLUDE.name}"
{START}
  float3 root, force, offset;
  TussockRoot_float(model, position_phase.xyz, color, uv12.xy, uv12.zw, uv3.xy, root);
  TussockForceUV_float(root, bounds, tile.xy, tile.zw, 256.0, uv.xy, uv.z);
  // Unity has an image's bottom row at V = 0, and this test has its top row there.
  uv.y = 1.0 - uv.y;
  TussockForce_float(texel, scale, force);
  TussockBend_float(model, color, uv12.xy, uv12.zw, settings, force, position_phase.w, time,
                    offset);
  if (uv3.w > 0.5) {{
    TussockArch_float(model, color, uv12.xy, uv12.zw, uv45.xy, uv45.zw, settings, arch, force,
                      position_phase.w, time, offset);
  }}
  return offset;
}}""",
    "unreal": f"""
#define TUSSOCK_UNREAL
#include "{INCLUDE.name}"
{START}
  float3 from_root = mul((float3x3)model, TussockFromRoot(color, uv12.xy, uv12.zw, uv3.xy));
  if (uv3.w > 0.5) {{
    from_root = mul((float3x3)model, TussockArchFromRoot(color, uv12.xy, uv12.zw, uv3.xy, uv45.zw));
  }}
  float3 root = mul(model, float4(position_phase.xyz, 1)).xyz - from_root;
  uv = TussockForceUV(root, bounds, tile.xy, tile.zw, 256.0);
  float3 axis = mul((float3x3)model, TussockAxis(color));
  float3 arm = mul((float3x3)model, uv12.xyz);
  float3 force = TussockForce(texel, scale);
  if (uv3.w > 0.5) {{
    return TussockArch((float3x3)model, color, uv12.xy, uv12.zw, uv45.xy, uv45.zw, settings, arch,
                       force, position_phase.w, time);
  }}
  return TussockBend(color, uv12.zw, axis, arm, settings, force, position_phase.w, time);
}}""",
}
ENTRY = f"""
float4 entry({", ".join(f"float4 {name} : A{n}" for n, name in enumerate(INPUTS))}) : SV_Position
{{
  float3 uv;
  return float4(moved({", ".join(INPUTS)}, x, y, z, x.x, y.x, uv) + uv, 1);
}}
"""
MAIN = """
void main()
{
  vec4 a[10] = vec4[10](x, y, z, position_phase, color, uv12, uv3, settings, uv45, arch);
  vec4 texel = vec4(0.0), own_bounds = bounds, own_tile = tile;
  float own_scale = scale, own_time = time;
  vec3 uv;
  for (int pass = 0; pass < 2; pass++) {
    moved = compiled(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], texel, own_bounds,
                     own_tile, own_scale, own_time, uv);
    texel = textureLod(forces, uv.xy, 0.0) * uv.z;
  }
  gl_Position = vec4(pixel.xy, 0.0, 1.0);
  gl_PointSize = 1.0;
}
"""


def compiled(engine, folder):
    """Returns GLSL that spirv-cross makes of the compiler's SPIR-V, with a main for `shading`."""
    source, binary = folder / "test.hlsl", folder / "test.spv"
    source.write_text(SOURCES[engine] + ENTRY)
    options = "-D", "-V", "-Od", "-S", "vert", "-e", "entry", f"-I{INCLUDE.parent}"
    done = subprocess.run(
        ["glslangValidator", *options, source, "-o", binary], capture_output=True, text=True
    )
    assert (done.returncode, "WARNING" in done.stdout) == (0, False), done.stdout
    text = subprocess.check_output(["spirv-cross", "--version", "330", binary], text=True)
    functions = text[: text.index("vec4 _entry(")]
    functions = re.sub(r"(?m)^(#.*|(layout|in|out)\b.*;)$", "", functions)
    # Blender declares the inputs and constants under the same names.
    return (
        re.sub(r"\b(bounds|tile|scale|time)\b", r"its_\1", functions).replace(
            " moved(", " compiled("
        )
        + MAIN
    )


def inputs_of(models):
    found = []
    for model in models:
        count = len(model.positions)
        color, uvs, settings, phase = np.zeros((count, 4)), np.zeros((count, 8)), (0, 0, 1, 0), 0
        arch = "tussock_arch" in model.properties and json.loads(
            model.properties["tussock_arch"][0]
        )
        uvs[:, 7], words = bool(arch), np.hstack(model.uvs[4:]) if arch else 0
        if "tussock_foliage" in model.properties and model.colors:
            assert len(model.uvs) == (6 if arch else 4)
            # Unreal keeps UVs as half floats unless it is told otherwise.
            color, uvs[:, :6] = model.colors[0], np.hstack(model.uvs[1:4]).astype(np.float16)
            settings = json.loads(model.properties["tussock_foliage"][0])
        if "tussock_plant" in model.properties:
            phase = (json.loads(model.properties["tussock_plant"][0])[1] - color[0, 1]) % 1
        values = *model.matrix[:3], np.c_[model.positions, [phase] * count], color
        values += uvs[:, :4], uvs[:, 4:], settings, words, arch or 0
        found.append([np.broadcast_to(each, (count, 4)) for each in values])
    return dict(zip(INPUTS, map(np.concatenate, zip(*found, strict=True)), strict=True))


def tilting():
    plants.field("WIND", rotation=(0.4, 2.0, 0.5), strength=2.5)
    plants.field("VORTEX", strength=0.1, shape="POINT")
    foliages = gardens.every_kind()
    for foliage, stiffness in zip(foliages, (0.5, 0.3, 0.6, 0.4), strict=True):
        # An 8-bit phase cannot give the same moment of a fast flutter.
        foliage.gusts, foliage.flutter, foliage.stiffness = 0, 0, stiffness
    return foliages, gardens.LEAST_HEIGHTS


def arching():
    plants.field("WIND", rotation=(0.4, 1.6, 0.5), strength=4)
    return gardens.arching_kinds(), gardens.ARCHING_HEIGHTS


@pytest.mark.parametrize("engine", SOURCES)
@pytest.mark.parametrize("garden", [tilting, arching])
def test_the_include_bends_each_kind_of_plant_as_the_modifier(export, tmp_path, engine, garden):
    foliages, least_heights = garden()
    bpy.context.scene.frame_set(30)
    settings = {"frames": (28, 30), "area": [(-9, -9), (9, 9)], "flipbook": True}
    bake = foliages[0].bake_force_texture(tmp_path / "wind.json", **settings)
    result = export("level.fbx", engine=engine)
    assert result.notes == []

    models = list(fbx_reader.models(result.scene, engine))
    to_blender = fbx_reader.AXES[engine] * fbx_reader.CENTIMETRES_A_UNIT[engine] / 100
    points = np.concatenate([each.in_world() for each in models]) @ to_blender
    posed, rest = gardens.vertices(), gardens.at_rest(foliages)
    wanted = (posed - rest)[gardens.places_among(points, rest, 1e-3)]
    source = compiled(engine, tmp_path)
    moved = shading.run(source, inputs_of(models), 30 / 24, bake.paths[0], 2) @ to_blender
    errors = np.linalg.norm(moved - wanted, axis=1)
    heights = [least_heights[each.name.split("_")[0]] for each in models for _ in each.positions]
    assert (errors / heights).max() < 0.015 < np.abs(wanted).max() / 50
