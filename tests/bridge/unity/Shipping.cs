using System;
using System.IO;
using System.Linq;
using Navcore;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEngine;
using static Program;

/// <summary>The editor's buttons and the build's step, on the stand-in for Unity and the real navcore.</summary>
static class Shipping
{
    public static void BakesAndShows()
    {
        NavcoreConnection connection = BakedScene();
        Same((connection.mapFile, (Point)connection.origin), ("Assets/Main.nav", new Point(100, 0, 200)));
        Check(EditorUtility.Shares.Distinct().Count() > 3, "there was progress");
        Preview preview = Preview.Of(connection);
        Vector3[] ground = preview.Ground.vertices;
        Same((ground.Min(one => one.x), ground.Max(one => one.x), ground.Min(one => one.z), ground.Max(one => one.z)), (100f, 228f, 200f, 264f));
        Near(preview.Routes.Single().Min(point => point.Z), 220 - 0.3, 0.2); // round the wall's nearer end
        Check(preview.LinkEnds.Length > 0 && preview.LinkEnds.All(end => Math.Abs(end.X - 200) < 4), "only the crate has drops");

        using var game = new Game(settings => (settings.ServerCommand, settings.Origin) = (connection.ToSettings().ServerCommand, connection.origin));
        Near(game.Await(game.Map.HeightAt(new Point(110, 0, 264))), 7, 1e-3);
        Point Ground(float x, float z) => new Point(x, float.NaN, z);
        bool IsClear(float x) => game.Await(game.Map.Raycast(Ground(x, 245), Ground(x, 255))).IsClear;
        Same(string.Join(" ", new float[] { 120, 140, 160, 180, 200, 220 }.Select(IsClear)), "False False True True False True");
    }

    public static void BuildsAPlayerThatStartsItsServer()
    {
        NavcoreConnection connection = BakedScene();
        void Build(BuildTarget platform) =>
            new ServerPackager().OnPostprocessBuild(new BuildReport { summary = new BuildSummary { outputPath = "Build/Game.x86_64", platform = platform } });
        Build(BuildTarget.StandaloneWindows64); // No scene names a map yet, so it has nothing to do.
        File.WriteAllText("Assets/Main.unity", $"  mapFile: {connection.mapFile}\n");
        Check(Throws<BuildFailedException>(() => Build(BuildTarget.StandaloneWindows64)).Message.Contains("navcore-server-StandaloneWindows64"));
        FileUtil.ReplaceDirectory(Given["package"], "navcore-server-StandaloneLinux64");
        Build(BuildTarget.StandaloneLinux64);
        (Application.isEditor, Application.dataPath, NavcoreConnection.Installed) = (false, Path.GetFullPath("Build/Game_Data"), "none");
        Player.Send(connection, "OnEnable");
        NavcoreAgent agent = Player.Components.OfType<NavcoreAgent>().Single();
        Player.Send(agent, "Start");
        Game.Spin(Player.Frame, () => agent.state == AgentState.Arrived);
        Player.Send(connection, "OnDisable");
    }

    /// <summary>Two terrains side by side that rise 2 m to the north, and a row of things along z = 250.</summary>
    static NavcoreConnection BakedScene()
    {
        Directory.SetCurrentDirectory(Given["project"]);
        NavcoreConnection.Installed = Given["navcore"];
        foreach (float west in new[] { 100f, 164 })
        {
            var data = new TerrainData { heightmapResolution = 33, size = new Vector3(64, 2, 64) };
            var (heights, isSurface) = (new float[33, 33], new bool[32, 32]);
            for (int cell = 0; cell < 33 * 33; cell++) heights[cell / 33, cell % 33] = cell / 33 / 32f;
            for (int cell = 0; cell < 32 * 32; cell++) isSurface[cell / 32, cell % 32] = true;
            data.SetHeights(0, 0, heights);
            data.SetHoles(0, 0, isSurface);
            Terrain.CreateTerrainGameObject(data).transform.position = new Vector3(west, 5, 200);
        }
        BoxCollider Box(float x, float z, Vector3 size) => Set(Put<BoxCollider>(x, z), one => one.size = size);
        Box(150, 230, new Vector3(1, 12, 20));
        Set(Put<SphereCollider>(120, 250), one => one.radius = 3.5f);
        Set(Put<CapsuleCollider>(140, 250), one => (one.radius, one.height) = (1, 12));
        Box(160, 250, new Vector3(4, 9, 4)).isTrigger = true;
        Box(180, 250, new Vector3(4, 9, 4)).gameObject.AddComponent<Rigidbody>();
        Box(220, 250, new Vector3(4, 9, 4)).gameObject.layer = 3;
        MeshFilter crate = Put<MeshFilter>(200, 250);
        crate.gameObject.AddComponent<MeshRenderer>();
        crate.sharedMesh = new Mesh { vertices = Cube.Corners(new Point(-2, -2, -2), new Point(2, 2, 2)).Select(one => (Vector3)one).ToArray(), triangles = Cube.Triangles };
        Set(Put<NavcoreAgent>(140, 226), one => (one.goal, one.speed) = (new GameObject { transform = { position = new Vector3(160, 6, 226) } }.transform, 8));
        NavcoreConnection connection = Set(Put<NavcoreConnection>(0, 0), one => one.bakeLayers = 1);
        Player.Pressed = "Bake";
        new ConnectionInspector { target = connection }.OnInspectorGUI();
        EditorApplication.delayCall();
        return connection;
    }

    static T Put<T>(float x, float z) where T : Component => new GameObject { transform = { position = new Vector3(x, 6, z) } }.AddComponent<T>();

    static T Set<T>(T component, Action<T> change)
    {
        change(component);
        return component;
    }
}
