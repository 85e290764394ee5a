using System;
using System.Threading.Tasks;
using UnityEngine;

namespace Navcore
{
    /// <summary>Passes each change to a terrain's heights and holes on to the map, and again if the map loses them.</summary>
    [AddComponentMenu("Navcore/Navcore Terrain"), DisallowMultipleComponent, RequireComponent(typeof(Terrain))]
    public sealed class NavcoreTerrain : MonoBehaviour
    {
        [Tooltip("Empty for the scene's main connection")]
        public NavcoreConnection connection;

        RectInt? unsent, edited; // in samples
        Client client;
        Task sending;

        void OnEnable()
        {
            TerrainCallbacks.heightmapChanged += OnHeightmapChanged;
            TerrainCallbacks.textureChanged += OnTextureChanged;
        }

        void OnDisable()
        {
            TerrainCallbacks.heightmapChanged -= OnHeightmapChanged;
            TerrainCallbacks.textureChanged -= OnTextureChanged;
            Join(null);
        }

        void LateUpdate()
        {
            Join(NavcoreConnection.ClientOf(connection));
            if (sending is { IsCompleted: false }) return; // Changes gather meanwhile, as under a brush.
            if (sending is { IsFaulted: true }) Debug.LogWarning($"navcore: {sending.Exception.InnerException.Message}", this);
            sending = null;
            if (!(unsent is { } region) || client == null || !client.IsConnected) return;
            (sending, unsent) = (client.Map.SetHeights(GetComponent<Terrain>(), region), null);
        }

        void Join(Client next)
        {
            if (next == client) return;
            if (client != null) client.Map.Emptied -= StartOver;
            if (next != null) next.Map.Emptied += StartOver;
            client = next;
            StartOver();
        }

        void StartOver() => unsent = edited;

        void OnHeightmapChanged(Terrain terrain, RectInt region, bool isSynched)
        {
            if (terrain.gameObject == gameObject) (unsent, edited) = (Union(unsent, region), Union(edited, region));
        }

        // A hole is a square between samples.
        void OnTextureChanged(Terrain terrain, string texture, RectInt region, bool isSynched)
        {
            if (texture == TerrainData.HolesTextureName)
                OnHeightmapChanged(terrain, new RectInt(region.x, region.y, region.width + 1, region.height + 1), isSynched);
        }

        static RectInt Union(RectInt? earlier, RectInt region)
        {
            RectInt other = earlier ?? region;
            int x = Math.Min(other.x, region.x), y = Math.Min(other.y, region.y);
            return new RectInt(x, y, Math.Max(other.xMax, region.xMax) - x, Math.Max(other.yMax, region.yMax) - y);
        }
    }
}
