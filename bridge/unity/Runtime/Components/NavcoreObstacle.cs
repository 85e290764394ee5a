using System;
using UnityEngine;

namespace Navcore
{
    /// <summary>A box or a circle that agents steer round. It follows its transform's place, yaw and scale.</summary>
    [AddComponentMenu("Navcore/Navcore Obstacle")]
    public sealed class NavcoreObstacle : MonoBehaviour
    {
        public enum Form { Box, Circle }

        [Tooltip("Empty for the scene's main connection")]
        public NavcoreConnection connection;

        public Form shape;
        public Vector3 center;

        [Tooltip("Of a box. Agents pass under one that is above their heads, unless y is 0")]
        public Vector3 size = new Vector3(1, 1, 1);

        [Tooltip("Of a circle"), Min(0.001f)] public float radius = 0.5f;
        [Tooltip("A bit for each avoidance layer that it is on")] public uint layers = 1;

        Obstacle obstacle;

        Vector3 Centre => transform.TransformPoint(center);

        Vector3 Scale
        {
            get
            {
                Vector3 scale = transform.lossyScale;
                return new Vector3(Math.Abs(scale.x), Math.Abs(scale.y), Math.Abs(scale.z));
            }
        }

        float ScaledRadius => radius * Math.Max(Scale.x, Scale.z);

        Shape Outline => shape == Form.Box
            ? Shape.Box(Centre, Vector3.Scale(size, Scale), transform.eulerAngles.y)
            : Shape.Circle(Centre, ScaledRadius);

        void LateUpdate()
        {
            if (obstacle == null || obstacle.IsRemoved)
            {
                obstacle = new Obstacle(Outline);
                obstacle.Refused += error => Debug.LogWarning($"navcore: {error.Message}", this);
            }
            (obstacle.Shape, obstacle.Layers) = (Outline, layers);
            if (obstacle.World == null) NavcoreConnection.WorldOf(connection)?.Add(obstacle);
        }

        void OnDisable() => obstacle?.Remove();

        void OnDrawGizmosSelected()
        {
            Gizmos.color = Color.yellow;
            Gizmos.matrix = Matrix4x4.TRS(Centre, Quaternion.Euler(0, transform.eulerAngles.y, 0), new Vector3(1, 1, 1));
            if (shape == Form.Box) Gizmos.DrawWireCube(default, Vector3.Scale(size, Scale));
            else Gizmos.DrawWireSphere(default, ScaledRadius);
        }
    }
}
