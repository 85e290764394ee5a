using System;
using System.Threading.Tasks;
using UnityEngine;

namespace Navcore
{
    // The core knows nothing of Unity. These parts join the two.
    public readonly partial struct Point
    {
        public static implicit operator Point(Vector3 vector) => new Point(vector.x, vector.y, vector.z);
        public static implicit operator Vector3(Point point) => new Vector3(point.X, point.Y, point.Z);

        // Without these, a sum of the two types would be ambiguous.
        public static Vector3 operator +(Point a, Vector3 b) => a + (Point)b;
        public static Vector3 operator +(Vector3 a, Point b) => (Point)a + b;
        public static Vector3 operator -(Point a, Vector3 b) => a - (Point)b;
        public static Vector3 operator -(Vector3 a, Point b) => (Point)a - b;
    }

    public sealed partial class StructureMesh
    {
        public StructureMesh(Mesh mesh) : this(Array.ConvertAll(mesh.vertices, vertex => (Point)vertex), mesh.triangles) { }
    }

    public sealed partial class Map
    {
        const float Slack = 0.01f; // of a terrain's spacing, for rounding

        /// <summary>Gives the map a terrain's heights and holes, wherever this region of its samples bears on them.</summary>
        public Task SetHeights(Terrain terrain, RectInt region)
        {
            TerrainData data = terrain.terrainData;
            Vector3 corner = terrain.transform.position, size = data.size;
            int squares = data.heightmapResolution - 1;
            float Share(float samples) => Math.Clamp(samples, -Slack, squares + Slack) / squares;
            Point At(float x, float z) => corner + new Vector3(Share(x) * size.x, 0, Share(z) * size.z);
            Point first = At(region.x - 1 + Slack, region.y - 1 + Slack), last = At(region.xMax - Slack, region.yMax - Slack);
            return SetHeights(first, last, (x, z) => HeightOf(terrain, x, z));
        }

        /// <summary>A terrain's y at a point of the scene, or NaN in a hole. Past its edge, the edge's.</summary>
        public static float HeightOf(Terrain terrain, float x, float z)
        {
            TerrainData data = terrain.terrainData;
            Vector3 corner = terrain.transform.position;
            int squares = data.heightmapResolution - 1;
            int Square(float share, float aside) => Math.Clamp((int)(share * squares + aside), 0, squares - 1);
            float across = (x - corner.x) / data.size.x, along = (z - corner.z) / data.size.z;
            bool isHole = true; // A point on a hole's rim is ground.
            for (int side = 0; side < 4; side++)
                isHole &= data.IsHole(Square(across, side < 2 ? -Slack : Slack), Square(along, side % 2 == 0 ? -Slack : Slack));
            return isHole ? float.NaN : corner.y + data.GetInterpolatedHeight(across, along);
        }
    }

    public sealed partial class Heightmap
    {
        /// <summary>The name of the inactive terrain that each scene gets as it is built into a player.</summary>
        public const string PlaceholderName = "Navcore Terrain Placeholder";

        /// <summary>Makes a terrain with a collider, placed so that agents stand on it.</summary>
        public Terrain CreateTerrain()
        {
            // Setting the resolution rescales the size, so it comes first.
            var data = new TerrainData { heightmapResolution = Resolution, size = Size };
            data.SetHeights(0, 0, Heights);
            data.SetHoles(0, 0, IsSurface);
            Terrain terrain = Terrain.CreateTerrainGameObject(data).GetComponent<Terrain>();
            terrain.transform.position = Corner;
            // Only the editor knows a render pipeline's default material.
            foreach (Terrain other in Resources.FindObjectsOfTypeAll<Terrain>())
                if (other.name == PlaceholderName) terrain.materialTemplate = other.materialTemplate;
            return terrain;
        }
    }
}
