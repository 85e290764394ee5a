@tool
class_name NavcoreFaces
extends RefCounted
## A node's own triangles, as [method Mesh.get_faces] gives them, moved by a transform.


static func drawn_by(node: Node3D, pose: Transform3D) -> PackedVector3Array:
	if node is MeshInstance3D:
		return of_mesh(node.mesh, pose)
	var faces := PackedVector3Array()
	if node.has_method("get_meshes"):  # CSG and GridMap, which a build of Godot may lack
		var pairs: Array = node.call("get_meshes")
		for index in range(0, pairs.size(), 2):
			faces.append_array(of_mesh(pairs[index + 1], pose * pairs[index]))
	return faces


## Those of the visible descendants. Agents and structures are left out, with all below them.
static func drawn_below(parent: Node, pose: Transform3D) -> PackedVector3Array:
	var faces := PackedVector3Array()
	for child in parent.get_children():
		var part := child as Node3D
		if part and part.visible and part is not NavcoreNode and not part.is_queued_for_deletion():
			faces.append_array(drawn_by(part, pose * part.transform))
			faces.append_array(drawn_below(part, pose * part.transform))
	return faces


static func of_mesh(source: Mesh, pose: Transform3D) -> PackedVector3Array:
	var faces := pose * source.get_faces() if source else PackedVector3Array()
	if pose.basis.determinant() < 0:  # A mirror turns each face inside out.
		faces.reverse()
	return faces
