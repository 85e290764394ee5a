using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Navcore
{
    /// <summary>The triangles of meshes and colliders in the scene's space, each clockwise from its front.</summary>
    internal sealed class Triangles
    {
        const int Sides = 12; // of a sphere or a capsule

        // A box's corners are numbered by their x, y and z as bits.
        static readonly int[] BoxFaces = { 0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6 };

        public readonly List<Vector3> Corners = new List<Vector3>();

        public void AddDrawn(Transform part)
        {
            if (part.TryGetComponent(out MeshFilter filter) && part.TryGetComponent(out MeshRenderer renderer) && renderer.enabled)
                Add(filter.sharedMesh, part);
        }

        public void AddColliders(Transform part)
        {
            foreach (Collider collider in part.GetComponents<Collider>().Where(one => one.enabled && !one.isTrigger))
                if (collider is MeshCollider shaped) Add(shaped.sharedMesh, part);
                else if (collider is BoxCollider box) Add(BoxCorners(box), part);
                else if (collider is SphereCollider sphere) AddRound(part, sphere.center, sphere.radius, 0, null);
                else if (collider is CapsuleCollider capsule) AddRound(part, capsule.center, capsule.radius, capsule.height, capsule.direction);
        }

        void Add(Mesh mesh, Transform part)
        {
            if (mesh == null) return;
            Vector3[] vertices = mesh.vertices;
            Add(mesh.triangles.Select(index => vertices[index]), part);
        }

        void Add(IEnumerable<Vector3> corners, Transform part)
        {
            Matrix4x4 pose = part.localToWorldMatrix;
            Corners.AddRange((pose.determinant < 0 ? corners.Reverse() : corners).Select(pose.MultiplyPoint3x4));
        }

        static IEnumerable<Vector3> BoxCorners(BoxCollider box) =>
            Enumerable.Range(0, 6).SelectMany(face => new[] { 0, 1, 2, 0, 2, 3 }.Select(corner => BoxFaces[4 * face + corner]))
                .Select(bits => box.center + Vector3.Scale(box.size, new Vector3((bits & 1) - 0.5f, (bits >> 1 & 1) - 0.5f, (bits >> 2) - 0.5f)));

        // Physics keeps it round, with the largest of the scales across it.
        void AddRound(Transform part, Vector3 centre, float radius, float height, int? axis)
        {
            Vector3 scale = part.lossyScale, middle = part.TransformPoint(centre);
            float[] scales = { Math.Abs(scale.x), Math.Abs(scale.y), Math.Abs(scale.z) };
            int along = axis ?? 1;
            radius *= scales.Where((_, other) => other != axis).Max();
            float half = Math.Max(height * scales[along] / 2 - radius, 0);
            Matrix4x4 turn = Matrix4x4.Rotate(part.rotation);

            // The equator is two rings, with the capsule's straight part between them.
            Vector3 At(int ring, int side)
            {
                bool isUpper = ring > Sides / 4;
                double tilt = 2 * Math.PI * (isUpper ? ring - 1 : ring) / Sides, round = 2 * Math.PI * side / Sides;
                var point = new float[3];
                point[along] = (float)(-radius * Math.Cos(tilt)) + (isUpper ? half : -half);
                point[(along + 1) % 3] = (float)(radius * Math.Sin(tilt) * Math.Cos(round));
                point[(along + 2) % 3] = (float)(radius * Math.Sin(tilt) * Math.Sin(round));
                return middle + turn.MultiplyPoint3x4(new Vector3(point[0], point[1], point[2]));
            }

            for (int ring = 0; ring <= Sides / 2; ring++)
            for (int side = 0; side < Sides; side++)
                Corners.AddRange(new[] { At(ring, side), At(ring, side + 1), At(ring + 1, side + 1), At(ring, side), At(ring + 1, side + 1), At(ring + 1, side) });
        }
    }
}
