using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using Navcore;
using Navcore.Samples;
using UnityEditor;
using UnityEditor.Build.Reporting;
using UnityEngine;
using UnityEngine.Rendering;
using static Program;

/// <summary>The MonoBehaviours, on the stand-in for Unity and the real server.</summary>
static class Components
{
    public static void WalkTheirTransforms()
    {
        using var watcher = new Game();
        NavcoreAgent agent = Place<NavcoreAgent>(At(100, 100));
        agent.baseOffset = 1;
        agent.SetDestination(At(112, 100)); // Before there is a connection.
        Place<NavcoreObstacle>(At(106, 100)).transform.localScale = new Vector3(1, 1, 4);
        Player.Frame();
        NavcoreConnection connection = Connect();
        bool hasArrived = false;
        agent.onArrived.AddListener(() => hasArrived = true);
        Game.Spin(Player.Frame, () => Math.Abs(agent.transform.position.z - 100) > 1.5);
        Check(agent.hasPath && agent.remainingDistance > 3);
        Near(agent.transform.eulerAngles.y, 90, 80);
        Game.Spin(Player.Frame, () => hasArrived && agent.velocity == default);
        Near(agent.transform.position, new Point(112, 101, 100), 1.5);

        agent.transform.position = At(300, 300);
        string reason = null;
        agent.onRefused.AddListener(message => reason = message);
        agent.destination = At(-500, 0);
        Game.Spin(Player.Frame, () => reason != null);
        Check(Player.Warnings.Single().Contains(reason));

        // As a domain reload does, or leaving play mode and entering it again.
        Player.Send(connection, "OnDisable");
        Same((watcher.Count("worlds"), NavcoreConnection.Main), (0L, null));
        Player.Send(connection, "OnEnable");
        Game.Spin(Player.Frame, () => agent.isOnMap && connection.Client.World.Steps > 5);
        Near(agent.transform.position, new Point(300, 101, 300), 0.01);
        agent.enabled = false;
        Player.Send(agent, "OnDisable");
        Game.Spin(Player.Frame, () => watcher.Count("agents") == 0);
        Player.Send(connection, "OnDisable");
    }

    public static void ImportTerrain()
    {
        NavcoreConnection connection = Connect();
        typeof(TerrainImporter).GetMethod("Import", BindingFlags.Static | BindingFlags.NonPublic)
            .Invoke(null, new object[] { new MenuCommand(connection) });
        Terrain terrain = Selection.activeGameObject.GetComponent<Terrain>();
        Same<(Point, Point)>((terrain.transform.position, terrain.terrainData.size), (At(0, 0), new Point(1280, 1, 1280)));
        Player.Send(connection, "OnDisable");
    }

    public static void RunTheSampleInAPlayer()
    {
        Material material = GraphicsSettings.currentRenderPipeline.defaultTerrainMaterial = new Material();
        new TerrainPlaceholder().OnProcessScene(default, report: null); // Play mode needs none.
        new TerrainPlaceholder().OnProcessScene(default, new BuildReport());
        Same((Player.Components.OfType<Terrain>().Count(), Terrain.activeTerrain), (1, null));
        GraphicsSettings.currentRenderPipeline.defaultTerrainMaterial = null; // Only the editor knows it.

        NavcoreConnection connection = Connect();
        var mainThread = new MainThread();
        SynchronizationContext.SetSynchronizationContext(mainThread);
        Player.Send(connection.gameObject.AddComponent<ClickToMove>(), "Start");
        var agents = Player.Components.OfType<NavcoreAgent>();
        Game.Spin(mainThread.Frame, () => agents.Count(one => one.isOnMap) == 20);
        Same(Terrain.activeTerrain.materialTemplate, material);
        (Player.Mouse, Player.IsClicking) = (new Vector2 { x = 345, y = 320 }, true);
        Player.Frame();
        Player.IsClicking = false;
        Game.Spin(Player.Frame, () => agents.All(one => one.state == AgentState.Arrived));
        foreach (NavcoreAgent agent in agents) Near(agent.transform.position, At(345, 320), 8);
        Player.Send(connection, "OnDisable");
    }

    public static void BuildFromChildren()
    {
        NavcoreConnection connection = Connect();
        NavcoreStructure wall = Place<NavcoreStructure>(At(300, 400));
        var cube = new Mesh { vertices = Cube.Corners(new Point(2, -1, -1), new Point(8, 3, 1)).Select(one => (Vector3)one).ToArray(), triangles = Cube.Triangles };
        MeshFilter part = Place<MeshFilter>(default);
        (part.sharedMesh, part.transform.localRotation, part.transform.localScale) = (cube, Quaternion.Euler(0, -90, 0), new Vector3(1, 1, 0.5f));
        part.transform.SetParent(wall.transform, false); // It reaches from 2 to 8 m north.
        bool IsBarred(float north) => !Await(connection.Client.Map.Raycast(At(295, north), At(305, north))).IsClear;
        Game.Spin(Player.Frame, () => wall.isOnMap);
        Same((IsBarred(401), IsBarred(405), IsBarred(409), IsBarred(395)), (false, true, false, false));
        wall.transform.rotation = Quaternion.Euler(0, 180, 0);
        Game.Spin(Player.Frame, () => IsBarred(395) && !IsBarred(405));
        wall.transform.localScale = new Vector3(4, 1, -2);
        Game.Spin(Player.Frame, () => IsBarred(415) && !IsBarred(395));
        Near(Await(connection.Client.Map.HeightAt(new Point(300, 103, 410))), 103, 0.15); // A mirrored top faces up.

        long meshes = Await(connection.Client.Request("stats"))["stats"]["meshes"].AsLong();
        (wall.transform.position, wall.transform.rotation) = (At(300, 500), Quaternion.Euler(0, 173, 0));
        Game.Spin(Player.Frame, () => IsBarred(510) && !IsBarred(415));
        Same(Await(connection.Client.Request("stats"))["stats"]["meshes"].AsLong(), meshes);
        wall.enabled = false;
        Player.Send(wall, "OnDisable");
        Game.Spin(Player.Frame, () => !IsBarred(510));
        Same(Player.Warnings.Count, 0);
        Player.Send(connection, "OnDisable");
    }

    public static void DigInATerrain()
    {
        NavcoreConnection connection = Connect();
        float HeightAt(float east, float north) => Await(connection.Client.Map.HeightAt(At(east, north)));
        Terrain terrain = Await(connection.Client.Map.Heightmap()).CreateTerrain(); // 1 m high, with a sample every 10 m
        Player.Send(terrain.gameObject.AddComponent<NavcoreTerrain>(), "OnEnable");
        terrain.terrainData.SetHeights(20, 30, new float[,] { { 0.25f, 0.5f }, { 0.75f, 1 } });
        terrain.terrainData.SetHeights(100, 100, new float[,] { { 1 } });
        terrain.terrainData.SetHoles(49, 59, new bool[2, 2]);
        for (int round = 0; round < 2; round++)
        {
            Game.Spin(Player.Frame, () => float.IsNaN(HeightAt(500, 600)));
            Near(HeightAt(210, 300), 100.5, 1e-3);
            Near(HeightAt(200, 310), 100.75, 1e-3);
            Near(HeightAt(1000, 1000), 101, 1e-3);
            Near(HeightAt(190, 300) + HeightAt(490, 600) + HeightAt(1000, 500), 300, 1e-3);
            Await(connection.Client.Map.Reset().ContinueWith(done => done.IsFaulted));
        }
        Player.Send(connection, "OnDisable");
    }

    static T Await<T>(Task<T> task)
    {
        Game.Spin(Player.Frame, () => task.IsCompleted);
        return task.Result;
    }

    static T Place<T>(Vector3 position) where T : Component =>
        new GameObject { transform = { position = position } }.AddComponent<T>();

    static NavcoreConnection Connect()
    {
        NavcoreConnection connection = Place<NavcoreConnection>(default);
        connection.address = Given["address"];
        Player.Send(connection, "OnEnable");
        return connection;
    }

    /// <summary>Unity resumes an await on the main thread.</summary>
    sealed class MainThread : SynchronizationContext
    {
        readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();

        public override void Post(SendOrPostCallback work, object state) => posted.Enqueue(() => work(state));

        public void Frame()
        {
            while (posted.TryDequeue(out Action work)) work();
            Player.Frame();
        }
    }
}
