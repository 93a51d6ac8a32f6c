# SPDX-License-Identifier: MIT
@tool
class_name TussockStaticShapes
extends StaticBody3D
## One body for many scattered colliders, with no node for each shape.

const ShapeTable = preload("shape_table.gd")

## The bodies of one level share this table, and so share their shapes.
@export_storage var table: ShapeTable
## The shapes are added on loading, as Jolt takes far longer once the body is in the tree.
@export_storage var rows: PackedFloat32Array:
	set(value):
		rows = value
		_add_shapes()


func _add_shapes() -> void:
	for shape_owner: int in get_shape_owners():
		remove_shape_owner(shape_owner)
	for at: int in range(0, rows.size(), ShapeTable.ROW):
		var pose: Transform3D = ShapeTable.pose(rows, at)
		# Both physics engines take an even scale, so one shape serves every size of a tree.
		var size: float = 1.0 if rows[at] == ShapeTable.Type.BOX else rows[at + 9]
		var shape_owner: int = create_shape_owner(self)
		shape_owner_set_transform(shape_owner, pose.scaled_local(Vector3.ONE * size))
		shape_owner_add_shape(shape_owner, table.shape(rows, at, size))
