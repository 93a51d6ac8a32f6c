"""Finds the images that materials use, and tells where their content is and in what format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ...blender import compat
from ...blender.nodes.nested import with_groups

TILE, UV_TILE = "<UDIM>", "<UVTILE>"
GLTF_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp"}

# How each format's files start, and the format's suffixes with the usual suffix first.
_SIGNATURES = {
    rb"\x89PNG": (".png",),
    rb"\xff\xd8\xff": (".jpg", ".jpeg"),
    rb"RIFF....WEBP": (".webp",),
    rb"v/1\x01": (".exr",),
    rb"II[*+]\0|MM\0[*+]": (".tif", ".tiff", ".tx"),
    rb"BM": (".bmp",),
    rb"#\?": (".hdr",),
    rb"DDS ": (".dds",),
    rb"8BPS": (".psd",),
    rb"\0\0\0\x0cjP": (".jp2",),
    rb"....ftypavi[fs]": (".avif",),
}
_SIGNATURE_BYTES = 12
_SUFFIXES = "|".join(suffix[1:] for each in _SIGNATURES.values() for suffix in each)
# An image's name may end in Blender's number, as "bark.png.001" does.
_SUFFIX = re.compile(rf"(?i)\.({_SUFFIXES}|jpe|tga)(\.\d{{3}})?$")


def used_by(materials: Iterable[Any]) -> list[Any]:
    return in_trees(filter(None, map(compat.shader_tree, materials)))


def in_trees(outermost: Iterable[Any]) -> list[Any]:
    """Lists the images of linked nodes in the trees and their node groups, by name."""
    found = set()
    for tree in with_groups(outermost):
        linked = {link.from_node for link in tree.links}
        for node in tree.nodes:
            if (image := getattr(node, "image", None)) and node in linked:
                found.add(image)
    return sorted(found, key=lambda image: image.name_full)


def is_missing(image: Any) -> bool:
    return image.source == "FILE" and not is_in_memory(image) and not path_of(image).is_file()


def is_in_memory(image: Any) -> bool:
    return bool(image.packed_file or is_unsaved(image))


def is_unsaved(image: Any) -> bool:
    """Returns whether the image has pixels that no file holds, packed or on disk."""
    return bool(image.is_dirty or image.source == "GENERATED")


def is_jpeg(image: Any) -> bool:
    return (
        image.source == "FILE" and not is_unsaved(image) and file_suffix(image) in (".jpg", ".jpeg")
    )


def path_of(image: Any) -> Path:
    """Returns the absolute path. A symlink keeps its own name, as it does in the exporters."""
    # A file from Windows keeps its backslashes.
    path = bpy.path.native_pathsep(image.filepath_raw)
    return Path(os.path.abspath(bpy.path.abspath(path, library=image.library)))


def stem_of(image: Any) -> str:
    """Returns a name for the image's file, without a suffix."""
    name = path_of(image).name if image.filepath_raw else image.name
    parts = _SUFFIX.sub("", name).replace(UV_TILE, TILE).split(TILE)
    stem = TILE.join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", part) for part in parts) or "Image"
    return f"{stem}.{TILE}" if image.source == "TILED" and TILE not in stem else stem


def file_suffix(image: Any) -> str:
    """Returns the suffix that the bytes of an image's packed or saved file call for."""
    if image.packed_file:
        return suffix_for(image.packed_file.data, image)
    try:
        with path_of(image).open("rb") as file:
            return suffix_for(file.read(_SIGNATURE_BYTES), image)
    except OSError:
        return path_of(image).suffix.lower()


def suffix_for(data: bytes, image: Any) -> str:
    """Returns the suffix of a file that starts with `data`, in lower case."""
    own = path_of(image).suffix.lower() if image.filepath_raw else ""
    for signature, suffixes in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return own if own in suffixes else suffixes[0]
    # Targa files have no signature.
    return ".tga" if image.file_format.startswith("TARGA") else own
