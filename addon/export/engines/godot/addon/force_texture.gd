# SPDX-License-Identifier: MIT
@tool
extends Resource
## A painted or baked force texture, with the projector that lays it over the level.

## The projector's axes and origin in Blender's world, without its size.
@export var pose: Transform3D
## Half the width and the height that the image covers.
@export var half_size: Vector2 = Vector2.ONE
## The force at full alpha.
@export var strength: float = 1.0
## The wind's time at the first frame, in seconds.
@export var start: float = 0.0
## Frames a second.
@export var frame_rate: float = 24.0
## Start again, instead of holding the last frame.
@export var loop: bool = false

@export_storage var size: Vector2i
## Each frame's deflated RGBA half floats, with the bottom row first.
@export_storage var frames: Array[PackedByteArray]

var _texture: Texture2DArray


func texture() -> Texture2DArray:
	if _texture == null:
		var images: Array[Image] = []
		for frame: PackedByteArray in frames:
			var data := frame.decompress(size.x * size.y * 8, FileAccess.COMPRESSION_DEFLATE)
			images.append(Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGBAH, data))
		_texture = Texture2DArray.new()
		_texture.create_from_images(images)
	return _texture


func frame_at(time: float) -> int:
	# A time that is exactly on a frame must not round down to the frame before.
	var passed: int = floori((time - start) * frame_rate + 0.001)
	return posmod(passed, frames.size()) if loop else clampi(passed, 0, frames.size() - 1)
