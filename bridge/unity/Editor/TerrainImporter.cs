using UnityEditor;
using UnityEngine;

namespace Navcore
{
    /// <summary>Saves the served map as a terrain asset, and puts it in the scene.</summary>
    internal static class TerrainImporter
    {
        const string Title = "Import Terrain";

        [MenuItem("CONTEXT/NavcoreConnection/" + Title)]
        static void Import(MenuCommand command)
        {
            string path = EditorUtility.SaveFilePanelInProject(Title, "Terrain", "asset", "Where to keep the terrain's data");
            if (string.IsNullOrEmpty(path)) return;
            using var client = new Client(((NavcoreConnection)command.context).ToSettings());
            if (!Waiting.For(client.Map.Heightmap(), client, Title, out Heightmap heightmap)) return;
            Terrain terrain = heightmap.CreateTerrain();
            AssetDatabase.CreateAsset(terrain.terrainData, path);
            AssetDatabase.SaveAssets();
            Undo.RegisterCreatedObjectUndo(terrain.gameObject, Title);
            Selection.activeGameObject = terrain.gameObject;
        }
    }
}
