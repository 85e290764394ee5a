// Unity's rotations, matrices and hierarchy. A rotation is only a yaw, and only a root may be moved in the scene's space.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public struct Quaternion
    {
        float yaw;
        public Vector3 eulerAngles => new Vector3(0, yaw, 0);
        public static Quaternion Euler(float x, float y, float z) => new Quaternion { yaw = y };
        public static Quaternion LookRotation(Vector3 forward) => Euler(0, (float)(Math.Atan2(forward.x, forward.z) * 180 / Math.PI), 0);
        public static Quaternion RotateTowards(Quaternion from, Quaternion to, float maxDegreesDelta) => to;
    }

    public struct Matrix4x4 : IEquatable<Matrix4x4>
    {
        float[] cells; // row by row. It is copied on each write, since Unity's is a value.

        public float this[int row, int column]
        {
            get => cells?[4 * row + column] ?? 0;
            set => (cells = (float[])cells.Clone())[4 * row + column] = value;
        }

        public float determinant
        {
            get
            {
                Matrix4x4 m = this;
                return Enumerable.Range(0, 3).Sum(k => m[0, k] * (m[1, (k + 1) % 3] * m[2, (k + 2) % 3] - m[1, (k + 2) % 3] * m[2, (k + 1) % 3]));
            }
        }

        public static Matrix4x4 Rotate(Quaternion q) => TRS(default, q, new Vector3(1, 1, 1));

        public static Matrix4x4 TRS(Vector3 pos, Quaternion q, Vector3 s)
        {
            // A yaw of 90° turns +z to +x.
            float sin = (float)Math.Sin(q.eulerAngles.y * Math.PI / 180), cos = (float)Math.Cos(q.eulerAngles.y * Math.PI / 180);
            return new Matrix4x4 { cells = new[] { cos * s.x, 0, sin * s.z, pos.x, 0, s.y, 0, pos.y, -sin * s.x, 0, cos * s.z, pos.z, 0, 0, 0, 1 } };
        }

        public static Matrix4x4 operator *(Matrix4x4 lhs, Matrix4x4 rhs) => new Matrix4x4
        {
            cells = Enumerable.Range(0, 16).Select(cell => Enumerable.Range(0, 4).Sum(k => lhs[cell / 4, k] * rhs[k, cell % 4])).ToArray(),
        };

        public Vector3 MultiplyPoint3x4(Vector3 point) => new Vector3(Row(0, point), Row(1, point), Row(2, point));
        public bool Equals(Matrix4x4 other) => cells != null && other.cells != null && cells.SequenceEqual(other.cells);

        float Row(int row, Vector3 point) => this[row, 0] * point.x + this[row, 1] * point.y + this[row, 2] * point.z + this[row, 3];
    }

    public class Transform : Component
    {
        readonly List<Transform> children = new List<Transform>();
        Transform parent;

        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; }
        public Vector3 localScale { get; set; } = new Vector3(1, 1, 1);
        public Vector3 position { get => TransformPoint(default); set => localPosition = value; }
        public Quaternion rotation { get => Quaternion.Euler(0, eulerAngles.y, 0); set => localRotation = value; }
        public Vector3 lossyScale => localScale;
        public Vector3 eulerAngles => localRotation.eulerAngles + (parent?.eulerAngles ?? default);
        public Transform root => parent?.root ?? this;
        public int childCount => children.Count;

        public Matrix4x4 localToWorldMatrix =>
            (parent?.localToWorldMatrix ?? Matrix4x4.Rotate(default)) * Matrix4x4.TRS(localPosition, localRotation, localScale);

        internal IEnumerable<Transform> Family() => children.SelectMany(child => child.Family()).Prepend(this);
        public Transform GetChild(int index) => children[index];
        public Vector3 TransformPoint(Vector3 position) => localToWorldMatrix.MultiplyPoint3x4(position);
        public void LookAt(Transform target) { }

        public void SetParent(Transform parent, bool worldPositionStays)
        {
            (this.parent = parent).children.Add(this);
            foreach (Component other in Player.Components.Where(one => one.transform == parent).ToArray())
                Player.Send(other, "OnTransformChildrenChanged");
        }
    }
}
