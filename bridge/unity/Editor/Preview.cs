using System;
using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;
using UnityEngine.Rendering;

namespace Navcore
{
    /// <summary>A map's walkable ground and links, and its agents' routes, as gizmos.</summary>
    internal sealed class Preview
    {
        const string Title = "Show navcore";
        static readonly Vector3 Lift = new Vector3(0, 0.05f, 0); // so that the scene's own ground does not show through
        static readonly Dictionary<NavcoreConnection, Preview> Shown = new Dictionary<NavcoreConnection, Preview>();

        public readonly Mesh Ground = new Mesh { indexFormat = IndexFormat.UInt32, hideFlags = HideFlags.DontSave };
        public readonly List<Point[]> Routes = new List<Point[]>();
        public Point[] LinkEnds;

        public static Preview Of(NavcoreConnection connection) => Shown.TryGetValue(connection, out Preview preview) ? preview : null;

        public static void Toggle(NavcoreConnection connection)
        {
            if (Of(connection) == null) Show(connection);
            else Hide(connection);
        }

        public static void Show(NavcoreConnection connection)
        {
            Hide(connection);
            using var client = new Client(connection.ToSettings());
            var (scenery, routes) = (new Scenery(connection), new List<Point[]>());
            foreach (Transform structure in scenery.Structures)
                if (MeshOf(structure) is { } mesh && !Waiting.For(client.Map.AddStructure(mesh, default), client, Title, out _)) return;
            foreach (NavcoreAgent agent in scenery.Agents.Where(one => one.goal != null))
            {
                Vector3 feet = agent.transform.position + new Vector3(0, -agent.baseOffset, 0);
                if (!Waiting.For(client.Map.Route(feet, agent.goal.position, agent.profile, agent.radius, partial: true), client, Title, out Route route)) return;
                routes.Add(route.Points.ToArray());
            }
            if (!Waiting.For(client.Map.Walkable(), client, Title, out var walkable)) return;
            Preview preview = Shown[connection] = new Preview { LinkEnds = walkable.LinkEnds };
            preview.Routes.AddRange(routes);
            preview.Ground.vertices = Array.ConvertAll(walkable.Corners, corner => corner + Lift);
            preview.Ground.triangles = Enumerable.Range(0, walkable.Corners.Length).Reverse().ToArray();
            preview.Ground.RecalculateNormals();
            SceneView.RepaintAll();
        }

        static void Hide(NavcoreConnection connection)
        {
            if (Shown.Remove(connection, out Preview preview)) UnityEngine.Object.DestroyImmediate(preview.Ground);
            SceneView.RepaintAll();
        }

        static StructureMesh MeshOf(Transform structure)
        {
            var triangles = new Triangles();
            foreach (Transform part in structure.GetComponentsInChildren<Transform>()) triangles.AddDrawn(part);
            List<Point> corners = triangles.Corners.ConvertAll(corner => (Point)corner);
            return corners.Count == 0 ? null : new StructureMesh(corners, Enumerable.Range(0, corners.Count).ToArray());
        }

        [DrawGizmo(GizmoType.Selected | GizmoType.NonSelected)]
        static void Draw(NavcoreConnection connection, GizmoType _)
        {
            if (!(Of(connection) is { } preview)) return;
            Gizmos.color = new Color(0.1f, 0.8f, 1, 0.4f);
            Gizmos.DrawMesh(preview.Ground);
            Gizmos.color = Color.magenta;
            for (int end = 0; end < preview.LinkEnds.Length; end += 2) Gizmos.DrawLine(preview.LinkEnds[end], preview.LinkEnds[end + 1]);
            Gizmos.color = Color.yellow;
            foreach (Point[] route in preview.Routes)
                for (int leg = 1; leg < route.Length; leg++) Gizmos.DrawLine(route[leg - 1] + Lift, route[leg] + Lift);
        }
    }
}
