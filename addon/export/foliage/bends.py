"""Each plant's bend at each frame, springs and pushers included, as one array."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender import progress
from ...blender.temporary import TemporaryEdits
from ...blender.units import frame_rate
from ...core.errors import TussockError
from ...foliage import readback
from ..plan import ExportPlan

MAX_FILE_BYTES = 2**31
_TYPE = np.dtype("<f2")


def write(plan: ExportPlan, plants: dict[Any, range], frames: range) -> dict[str, Any]:
    """Writes the array, and returns its description. `plants` has each object's plant indices."""
    scene, total = plan.scene, max(each.stop for each in plants.values())
    if (size := total * len(frames) * 4 * _TYPE.itemsize) > MAX_FILE_BYTES:
        raise TussockError(
            f"The bends of {total:,} plants over {len(frames):,} frames take {size / 2**30:.1f} "
            f"GiB, and the most is {MAX_FILE_BYTES // 2**30}. Use fewer frames, or a force texture."
        )
    path, changing = plan.path.with_suffix(".bends.bin"), []
    played = range(min(scene.frame_start, frames[0]), frames.stop)
    with TemporaryEdits() as changes, path.open("wb") as file, progress.on_cursor() as report:
        changes.keep_frame(scene)
        scene.frame_set(played[0])
        readers = {obj: readback.posed_plants(changes, obj) for obj in plants}
        for done, frame in enumerate(played):
            scene.frame_set(frame)
            report(done / len(played))
            bends = np.zeros((total, 4), _TYPE)
            for obj, indices in plants.items():
                mesh = readback.evaluated_mesh(readers[obj])
                if len(mesh.vertices) < len(indices):
                    changing.append(obj.name)
                if len(mesh.vertices):
                    found = readback.column(mesh, "bend")[: len(indices)] @ plan.world_axes.T
                    bends[indices.start : indices.start + len(found), :3] = found
            if frame in frames:
                file.write(bends.tobytes())
    plan.note("Their plants change over time, so the bends may be another plant's", changing)
    return {
        "file": plan.side_files.place(path, ".bends.bin"),
        "plants": total,
        "frames": len(frames),
        "first_frame": frames[0],
        "frame_rate": frame_rate(scene),
    }
