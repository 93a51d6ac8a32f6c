"""Opens a glTF file that Blender has written, so that more data can be added."""

from __future__ import annotations

import json
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote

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
        self._data = bytearray(self._beside.read_bytes() if self._beside else data[28 + length :])

    def add_view(self, data: bytes) -> int:
        """Appends data, and returns the buffer view's index."""
        views = self.content.setdefault("bufferViews", [])
        self._data += bytes(-len(self._data) % 4)
        views.append({"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data)})
        self._data += data
        self.content.setdefault("buffers", [{}])[0]["byteLength"] = len(self._data)
        return len(views) - 1

    def add_accessor(self, values: Floats) -> int:
        """Appends (n, 1) to (n, 4) values as floats, and returns the accessor's index."""
        view, accessors = self.add_view(values.astype("<f4").tobytes()), self.content["accessors"]
        accessor_type = f"VEC{values.shape[1]}" if values.shape[1] > 1 else "SCALAR"
        shape = {"count": len(values), "type": accessor_type, "componentType": _FLOAT}
        accessors.append(shape | {"bufferView": view})
        return len(accessors) - 1

    def place_side_files(self, side_files: SideFiles) -> None:
        """Names the .bin file and the image folder. The binary data must be complete by now."""
        if self._beside:
            self._beside.write_bytes(self._data)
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
        self._data += bytes(-len(self._data) % 4)
        chunks: dict[bytes, Any] = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": self._data}
        size = 12 + sum(8 + len(each) for each in chunks.values() if each)
        if size > _MAX_GLB:
            raise OSError(0, "a .glb file cannot be over 4 GiB")
        with self._path.open("wb") as file:
            file.write(struct.pack("<4s2I", b"glTF", 2, size))
            for chunk_type, data in chunks.items():
                if data:
                    file.writelines([struct.pack("<I4s", len(data), chunk_type), data])
