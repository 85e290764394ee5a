using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using static System.FormattableString;

namespace Navcore
{
    /// <summary>What a connection's scene has for the bake: its terrains, and all else that stands still.</summary>
    internal sealed class Scenery
    {
        public readonly List<NavcoreAgent> Agents = new List<NavcoreAgent>();
        public readonly List<Transform> Structures = new List<Transform>();

        readonly List<Terrain> terrains = new List<Terrain>();
        readonly List<Transform> parts = new List<Transform>();

        public Scenery(NavcoreConnection connection)
        {
            foreach (GameObject root in connection.gameObject.scene.GetRootGameObjects()) Visit(root.transform, connection.bakeLayers);
        }

        /// <summary>Where the map's origin lies in the scene.</summary>
        public Vector3 Origin => terrains.Count == 0
            ? default
            : new Vector3(terrains.Min(one => one.transform.position.x), 0, terrains.Min(one => one.transform.position.z));

        /// <summary>Writes its files in a folder, and gives the arguments with which the bake reads them.</summary>
        public string[] SaveIn(string folder)
        {
            var triangles = new Triangles();
            parts.ForEach(triangles.AddDrawn);
            parts.ForEach(triangles.AddColliders);
            bool hasMeshes = triangles.Corners.Count > 0;
            string scene = Path.Combine(folder, "scene.obj");
            File.WriteAllLines(scene, ObjLines(triangles.Corners));
            if (terrains.Count == 0) return hasMeshes ? new[] { scene } : throw new IOException("the scene has no terrain, meshes or colliders to bake");
            string[] arguments = SaveHeights(Path.Combine(folder, "terrain.r32"));
            return hasMeshes ? arguments.Append("--structures").Append(scene).ToArray() : arguments;
        }

        void Visit(Transform part, int layers)
        {
            if (!part.gameObject.activeSelf) return;
            if (part.TryGetComponent(out NavcoreAgent agent)) Agents.Add(agent);
            else if (part.TryGetComponent(out NavcoreStructure _)) Structures.Add(part);
            else if (!(part.TryGetComponent(out NavcoreObstacle _) || part.TryGetComponent(out Rigidbody _) || part.TryGetComponent(out CharacterController _)))
            {
                bool isBaked = (layers >> part.gameObject.layer & 1) != 0;
                if (isBaked && part.TryGetComponent(out Terrain terrain)) terrains.Add(terrain);
                else if (isBaked) parts.Add(part);
                for (int index = 0; index < part.childCount; index++) Visit(part.GetChild(index), layers);
            }
        }

        // The bake's z goes south, and its fronts are anticlockwise.
        IEnumerable<string> ObjLines(List<Vector3> corners)
        {
            Vector3 origin = Origin;
            return corners.Select(corner => Invariant($"v {corner.x - origin.x:R} {corner.y:R} {origin.z - corner.z:R}"))
                .Concat(Enumerable.Range(0, corners.Count / 3).Select(face => $"f {3 * face + 3} {3 * face + 2} {3 * face + 1}"));
        }

        /// <summary>All the terrains become one grid, as fine as the finest, with holes where there is none.</summary>
        string[] SaveHeights(string path)
        {
            Vector3 origin = Origin;
            Vector3 FarCorner(Terrain terrain) => terrain.transform.position + terrain.terrainData.size;
            float cell = terrains.Select(one => one.terrainData).Min(data => Math.Min(data.size.x, data.size.z) / (data.heightmapResolution - 1));
            float slack = cell / 100;
            int columns = (int)((terrains.Max(one => FarCorner(one).x) - origin.x + slack) / cell) + 1;
            int rows = (int)((terrains.Max(one => FarCorner(one).z) - origin.z + slack) / cell) + 1;
            var heights = Enumerable.Repeat(float.NaN, rows * columns).ToArray();
            foreach (Terrain terrain in terrains)
            {
                Vector3 near = terrain.transform.position, far = FarCorner(terrain);
                for (int row = (int)Math.Ceiling((near.z - origin.z - slack) / cell); origin.z + row * cell <= far.z + slack && row < rows; row++)
                for (int column = (int)Math.Ceiling((near.x - origin.x - slack) / cell); origin.x + column * cell <= far.x + slack && column < columns; column++)
                    heights[row * columns + column] = Map.HeightOf(terrain, origin.x + column * cell, origin.z + row * cell);
            }
            var bytes = new byte[4 * heights.Length];
            Buffer.BlockCopy(heights, 0, bytes, 0, bytes.Length);
            File.WriteAllBytes(path, bytes);
            return new[] { path, "--raw-size", $"{columns}x{rows}", "--first-row", "south", "--cell-size", Invariant($"{cell:R}") };
        }
    }
}
