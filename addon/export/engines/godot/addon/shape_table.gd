# SPDX-License-Identifier: MIT
@tool
extends Resource
## Makes collision shapes from rows of numbers. Equal rows share a shape.
##
## A row has a type, an index into the meshes, a position, a quaternion and three sizes.

enum Type { BOX, SPHERE, CAPSULE, CONVEX, MESH }

const ROW: int = 12

## Each mesh is a hull's points, or three corners for each triangle.
@export_storage var meshes: Array[PackedVector3Array] = []

var _known: Dictionary[Vector4, Shape3D] = {}


static func pose(rows: PackedFloat32Array, at: int) -> Transform3D:
	var rotation := Quaternion(rows[at + 5], rows[at + 6], rows[at + 7], rows[at + 8])
	return Transform3D(
		Basis(rotation.normalized()), Vector3(rows[at + 2], rows[at + 3], rows[at + 4])
	)


static func sizes(rows: PackedFloat32Array, at: int) -> Vector3:
	return Vector3(rows[at + 9], rows[at + 10], rows[at + 11])


## Returns the row's shape, with the sizes divided by [param scale].
func shape(rows: PackedFloat32Array, at: int, scale: float = 1.0) -> Shape3D:
	var type := int(rows[at]) as Type
	var mesh := int(rows[at + 1])
	var size: Vector3 = sizes(rows, at) / scale
	var rounded: Vector3 = size.snappedf(0.00001 if scale == 1.0 else 0.0001)
	if type == Type.CAPSULE and scale != 1.0:
		# A height in radii magnifies the rounding of a thin capsule.
		rounded = size.snappedf(0.01)
	var key := Vector4(rounded.x, rounded.y, rounded.z, mesh * Type.size() + type)
	if not _known.has(key):
		_known[key] = _new_shape(type, mesh, size)
	return _known[key]


func _new_shape(type: Type, mesh: int, size: Vector3) -> Shape3D:
	match type:
		Type.BOX:
			var box := BoxShape3D.new()
			box.size = size
			return box
		Type.SPHERE:
			var sphere := SphereShape3D.new()
			sphere.radius = size.x
			return sphere
		Type.CAPSULE:
			var capsule := CapsuleShape3D.new()
			# In this order, since a height below twice the radius would shrink the radius.
			capsule.height = size.y
			capsule.radius = size.x
			return capsule
		Type.CONVEX:
			var hull := ConvexPolygonShape3D.new()
			hull.points = Transform3D(Basis.from_scale(size)) * meshes[mesh]
			return hull
	var triangles := ConcavePolygonShape3D.new()
	triangles.backface_collision = true
	triangles.set_faces(Transform3D(Basis.from_scale(size)) * meshes[mesh])
	return triangles
