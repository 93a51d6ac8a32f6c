"""One module for each file format. Each runs Blender's exporter, then completes the file."""

from typing import Any

from . import fbx, gltf, usd

# Each module has `why_unavailable`, `properties_in` and `write`.
WRITERS: dict[str, Any] = {"gltf": gltf, "fbx": fbx, "usd": usd}
