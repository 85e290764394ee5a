using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using UnityEditor;
using UnityEngine;

namespace Navcore
{
    /// <summary>Adds the Bake and Show buttons to a connection's fields.</summary>
    [CustomEditor(typeof(NavcoreConnection))]
    internal sealed class ConnectionInspector : UnityEditor.Editor
    {
        const string Title = "Bake navcore", CommandKey = "navcore.command";

        public override void OnInspectorGUI()
        {
            var connection = (NavcoreConnection)target;
            DrawDefaultInspector();
            string command = EditorGUILayout.DelayedTextField("Installed navcore", NavcoreConnection.Installed);
            if (command != NavcoreConnection.Installed) EditorPrefs.SetString(CommandKey, NavcoreConnection.Installed = command);
            if (GUILayout.Button("Bake")) EditorApplication.delayCall += () => Bake(connection);
            if (GUILayout.Button(Preview.Of(connection) == null ? "Show" : "Hide")) EditorApplication.delayCall += () => Preview.Toggle(connection);
        }

        /// <summary>Bakes the connection's scene into its map file, or else one beside the scene, and shows that.</summary>
        internal static void Bake(NavcoreConnection connection)
        {
            string scene = connection.gameObject.scene.path, folder = FileUtil.GetUniqueTempPathInProject();
            if (string.IsNullOrEmpty(scene)) throw new IOException("save the scene before you bake it");
            string mapFile = string.IsNullOrEmpty(connection.mapFile) ? Path.ChangeExtension(scene, ".nav") : connection.mapFile;
            var scenery = new Scenery(connection);
            var flags = Regex.Matches(connection.bakeFlags, "(?:[^\\s\"]|\"[^\"]*\")+").Select(word => word.Value.Replace("\"", ""));
            Directory.CreateDirectory(folder);
            try
            {
                if (!Waiting.ForNavcore(new[] { "bake", "-o", mapFile }.Concat(scenery.SaveIn(folder)).Concat(flags), Title)) return;
            }
            finally
            {
                Directory.Delete(folder, recursive: true);
            }
            Undo.RecordObject(connection, Title);
            (connection.mapFile, connection.origin, connection.halfTurn) = (mapFile, scenery.Origin, false);
            PrefabUtility.RecordPrefabInstancePropertyModifications(connection);
            AssetDatabase.Refresh();
            Preview.Show(connection);
        }

        [InitializeOnLoadMethod]
        static void RecallCommand() => NavcoreConnection.Installed = EditorPrefs.GetString(CommandKey, "navcore");
    }
}
