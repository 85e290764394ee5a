using System;
using System.Collections.Generic;
using UnityEngine;

namespace Navcore
{
    /// <summary>
    /// A building, bridge or wall on the map, made of its own mesh and those of its active descendants.
    /// It is there while it is enabled, and follows its transform.
    /// </summary>
    [AddComponentMenu("Navcore/Navcore Structure"), DisallowMultipleComponent]
    public sealed class NavcoreStructure : MonoBehaviour
    {
        const int Decimals = 5; // Rounding hides the noise of a turn, so that like structures have the very same triangles.

        [Tooltip("Empty for the scene's main connection")]
        public NavcoreConnection connection;

        Structure structure;
        StructureMesh mesh;
        Matrix4x4 pose, stretch; // The mesh has the stretch, which is all of the pose but its place and yaw.

        /// <summary>Whether the server has it.</summary>
        public bool isOnMap => structure != null && structure.IsOnMap;

        /// <summary>Reads the meshes again. Call it after any change below it but adding or removing a child.</summary>
        public void Refresh() => mesh = null;

        // So that it is there for agents that are given orders in the same frame.
        void Start() => LateUpdate();

        void LateUpdate()
        {
            bool isNew = structure == null || structure.IsRemoved;
            if (!isNew && mesh != null && transform.localToWorldMatrix.Equals(pose)) return;
            if (!(NavcoreConnection.ClientOf(connection) is { } client)) return;
            float yaw = transform.eulerAngles.y;
            pose = transform.localToWorldMatrix;
            Matrix4x4 rest = Matrix4x4.Rotate(Quaternion.Euler(0, -yaw, 0)) * pose;
            for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                rest[row, column] = column < 3 ? (float)Math.Round(rest[row, column], Decimals) : 0;
            if (mesh == null || !rest.Equals(stretch)) mesh = Gather(stretch = rest);
            if (isNew)
            {
                structure = client.Structures.Add(new Structure(mesh, transform.position, yaw));
                structure.Refused += error => Debug.LogWarning($"navcore: {error.Message}", this);
            }
            (structure.Mesh, structure.Position, structure.Yaw) = (mesh, transform.position, yaw);
        }

        void OnTransformChildrenChanged() => Refresh();

        void OnDisable() => structure?.Remove();

        StructureMesh Gather(Matrix4x4 own)
        {
            var (vertices, triangles) = (new List<Point>(), new List<int>());
            Gather(transform, own, vertices, triangles);
            return new StructureMesh(vertices, triangles);
        }

        // Agents and other structures are left out, with all that is below them.
        void Gather(Transform part, Matrix4x4 matrix, List<Point> vertices, List<int> triangles)
        {
            if (part.TryGetComponent(out MeshFilter filter) && filter.sharedMesh != null && CanRead(filter))
            {
                int[] indices = filter.sharedMesh.triangles;
                if (matrix.determinant < 0) Array.Reverse(indices); // A mirror turns each face inside out.
                foreach (int index in indices) triangles.Add(vertices.Count + index);
                foreach (Vector3 vertex in filter.sharedMesh.vertices) vertices.Add(matrix.MultiplyPoint3x4(vertex));
            }
            for (int index = 0; index < part.childCount; index++)
            {
                Transform child = part.GetChild(index);
                if (!child.gameObject.activeSelf || child.TryGetComponent(out NavcoreStructure _) || child.TryGetComponent(out NavcoreAgent _))
                    continue;
                Gather(child, matrix * Matrix4x4.TRS(child.localPosition, child.localRotation, child.localScale), vertices, triangles);
            }
        }

        bool CanRead(MeshFilter filter)
        {
            if (!filter.sharedMesh.isReadable)
                Debug.LogWarning($"navcore: the mesh of {filter.name} is left out; switch on its Read/Write, and switch off its static batching", this);
            return filter.sharedMesh.isReadable;
        }
    }
}
