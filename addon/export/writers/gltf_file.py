"""Opens a glTF file that Blender has written, so that more data can be added."""

from __future__ import annotations

import json
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ...core.arrays import Floats
from ..side_files import SideFiles

IMAGE_FOLDER = "textures"

_FLOAT = 5126
_MAX_GLB = 2**32 - 1


def json_in(path: Path) -> Any:
    with path.open("rb") as file:
        header = file.read(20)
        if header[:4] == b"glTF":
            return json.loads(file.read(int.from_bytes(header[12:16], "little")))
        return json.loads(header + file.read())


class GltfFile:
    def __init__(self, path: Path) -> None:
        self._path, data = path, memoryview(path.read_bytes())
        self._is_binary = bytes(data[:4]) == b"glTF"
        length = struct.unpack_from("<I", data, 12)[0] if self._is_binary else len(data)
        start = 20 if self._is_binary else 0
        self.content: dict[str, Any] = json.loads(bytes(data[start : start + length]))
        buffer = next(iter(self.content.get("buffers", ())), None)
        self._beside = (
            path.with_name(unquote(buffer["uri"])) if buffer and "uri" in buffer else None
        )
        # Joining the pieces would copy a large level several times over.
        self._pieces: list[bytes | memoryview] = []
        self._size = 0
        self._append(self._beside.read_bytes() if self._beside else data[28 + length :])

    def _append(self, data: bytes | memoryview) -> None:
        padding = bytes(-len(data) % 4)
        self._pieces += data, padding
        self._size += len(data) + len(padding)

    def add_view(self, data: bytes | memoryview) -> int:
        """Appends bytes, and returns the buffer view's index."""
        views = self.content.setdefault("bufferViews", [])
        views.append({"buffer": 0, "byteOffset": self._size, "byteLength": len(data)})
        self._append(data)
        self.content.setdefault("buffers", [{}])[0]["byteLength"] = self._size
        return len(views) - 1

    def add_accessor(self, values: Floats) -> int:
        """Appends (n, 1) to (n, 4) values as floats, and returns the accessor's index."""
        data = np.ascontiguousarray(values, "<f4").reshape(-1).view(np.uint8).data
        view, accessors = self.add_view(data), self.content["accessors"]
        accessor_type = f"VEC{values.shape[1]}" if values.shape[1] > 1 else "SCALAR"
        shape = {"count": len(values), "type": accessor_type, "componentType": _FLOAT}
        accessors.append(shape | {"bufferView": view})
        return len(accessors) - 1

    def place_side_files(self, side_files: SideFiles) -> None:
        """Names the .bin file and the image folder. The binary data must be complete by now."""
        if self._beside:
            with self._beside.open("wb") as file:
                file.writelines(self._pieces)
            self.content["buffers"][0]["uri"] = quote(side_files.place(self._beside, ".bin"))
        if images := [each for each in self.content.get("images", ()) if "uri" in each]:
            folder = side_files.place_images(self._path.with_name(IMAGE_FOLDER))
            for image in images:
                image["uri"] = quote(f"{folder}/{PureWindowsPath(unquote(image['uri'])).name}")

    def save(self) -> None:
        text = json.dumps(self.content, separators=(",", ":")).encode()
        if not self._is_binary:
            self._path.write_bytes(text)
            return
        text += b" " * (-len(text) % 4)
        size = 20 + len(text) + (self._size and 8 + self._size)
        if size > _MAX_GLB:
            raise OSError(0, "a .glb file cannot be over 4 GiB")
        with self._path.open("wb") as file:
            file.writelines([struct.pack("<4s3I4s", b"glTF", 2, size, len(text), b"JSON"), text])
            if self._size:
                file.writelines([struct.pack("<I4s", self._size, b"BIN\0"), *self._pieces])
