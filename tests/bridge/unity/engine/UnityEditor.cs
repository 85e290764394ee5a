// The part of the editor's API that the package uses, with Unity's signatures.
using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;
using Object = UnityEngine.Object;

namespace UnityEditor
{
    public sealed class MenuItem : Attribute { public MenuItem(string itemName) { } }

    public sealed class MenuCommand
    {
        public Object context;
        public MenuCommand(Object inContext) => context = inContext;
    }

    public class EditorUtility
    {
        public static string SaveFilePanelInProject(string title, string defaultName, string extension, string message) => "Assets/Terrain.asset";
        internal static readonly List<float> Shares = new List<float>(); // that the bar has shown

        public static bool DisplayCancelableProgressBar(string title, string info, float progress)
        {
            Shares.Add(progress);
            return false;
        }

        public static void ClearProgressBar() { }
    }

    public sealed class AssetDatabase
    {
        public static void CreateAsset(Object asset, string path) { }
        public static void SaveAssets() { }
        public static void Refresh() { }
        public static string[] GetAllAssetPaths() => Directory.GetFiles("Assets");
    }

    public class Undo
    {
        public static void RegisterCreatedObjectUndo(Object objectToUndo, string name) { }
        public static void RecordObject(Object objectToUndo, string name) { }
    }

    public class Editor : Object
    {
        public Object target { get; set; }
        public bool DrawDefaultInspector() => false;
        public virtual void OnInspectorGUI() { }
    }

    public sealed class EditorPrefs
    {
        public static string GetString(string key, string defaultValue) => defaultValue;
        public static void SetString(string key, string value) { }
    }

    public sealed class EditorApplication
    {
        public delegate void CallbackFunction();
        public static CallbackFunction delayCall;
    }

    public class FileUtil
    {
        public static string GetUniqueTempPathInProject() => $"Temp/{Guid.NewGuid()}";

        public static void ReplaceDirectory(string src, string dst)
        {
            Directory.CreateDirectory(dst);
            foreach (string file in Directory.GetFiles(src)) File.Copy(file, Path.Combine(dst, Path.GetFileName(file)), true);
            foreach (string inner in Directory.GetDirectories(src)) ReplaceDirectory(inner, Path.Combine(dst, Path.GetFileName(inner)));
        }
    }

    public enum BuildTarget { StandaloneOSX = 2, StandaloneWindows64 = 19, StandaloneLinux64 = 24 }
    public enum BuildTargetGroup { Standalone = 1 }
    [Flags] public enum GizmoType { Selected = 4, NonSelected = 32 }
    public sealed class CustomEditor : Attribute { public CustomEditor(Type inspectedType) { } }
    public sealed class DrawGizmo : Attribute { public DrawGizmo(GizmoType gizmo) { } }
    public class InitializeOnLoadMethodAttribute : Attribute { }
    public sealed class EditorGUILayout { public static string DelayedTextField(string label, string text) => text; }
    public sealed class PrefabUtility { public static void RecordPrefabInstancePropertyModifications(Object targetObject) { } }
    public class SceneView { public static void RepaintAll() { } }
    public sealed class Selection { public static GameObject activeGameObject { get; set; } }
}

namespace UnityEditor.Build
{
    public interface IProcessSceneWithReport
    {
        int callbackOrder { get; }
        void OnProcessScene(UnityEngine.SceneManagement.Scene scene, Reporting.BuildReport report);
    }

    public interface IPostprocessBuildWithReport
    {
        int callbackOrder { get; }
        void OnPostprocessBuild(Reporting.BuildReport report);
    }

    public class BuildFailedException : Exception { public BuildFailedException(string message) : base(message) { } }

    namespace Reporting
    {
        public struct BuildSummary
        {
            public string outputPath { get; internal set; }
            public BuildTarget platform { get; internal set; }
            public BuildTargetGroup platformGroup => BuildTargetGroup.Standalone;
        }

        public sealed class BuildReport { public BuildSummary summary { get; internal set; } }
    }
}
