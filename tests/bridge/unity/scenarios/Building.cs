using System;
using Navcore;
using static Program;

static class Building
{
    /// <summary>From 2 to 8 m along its own z.</summary>
    static readonly StructureMesh Wall = Cube.Between(new Point(-0.2f, -1, 2), new Point(0.2f, 3, 8));

    static readonly StructureMesh Deck = Cube.Between(new Point(-4, -0.5f, -4), new Point(4, 0, 4));

    public static void OwnsItsEditsUnlessItShares()
    {
        string match = Guid.NewGuid().ToString();
        using Game editor = new Game(), other = new Game(), host = new Game(one => one.Share = match), guest = new Game(one => one.Share = match);
        Shape river = Shape.Box(At(500, 900), new Point(1100, 0, 4));
        bool Crosses(Game game, Map map = null) => game.Await((map ?? game.Map).Reachable(At(900, 880), At(900, 920)));
        editor.Await(editor.Map.Block(river));
        host.Await(host.Map.Block(river));
        Same((Crosses(editor), Crosses(other), Crosses(guest)), (false, true, false));

        Map trial = editor.Await(editor.Map.Copy());
        Check(!Crosses(editor, trial));
        editor.Await(trial.Reset());
        Same((Crosses(editor, trial), Crosses(editor)), (true, false));
        editor.Await(trial.Close());
        Same(Throws<NavcoreException>(() => Crosses(editor, trial)).Status, "no_copy");
    }

    public static void SetsHeights()
    {
        using var game = new Game(settings => settings.Origin = new Point(1000, -100, 0));
        Map map = game.Map;
        float HeightAt(float east, float north) => game.Await(map.HeightAt(new Point(1000 + east, 0, north)));
        game.Await(map.SetHeights(new Point(1195, 0, 325), new Point(1225, 0, 295), (x, z) => x - 1200 + (z - 300) / 10));
        Same((HeightAt(200, 300), HeightAt(220, 310), HeightAt(210, 320), HeightAt(230, 310)), (0f, 21f, 12f, 0f));
        game.Await(map.SetHeights(new float[,] { { 1, 2, 3 }, { 4, float.NaN, 6 } }, row: 10, column: 50));
        Same((HeightAt(520, 900), HeightAt(500, 890), HeightAt(510, 890)), (3f, 4f, float.NaN));
        Same(Throws<NavcoreException>(() => game.Await(map.SetHeights(new float[2, 2], 100, 0))).Status, "bad_input");
        game.Await(map.Reset());
        Same(HeightAt(510, 890), 0f);
    }

    public static void PlacesStructuresInEitherAxes()
    {
        foreach (int way in new[] { 1, -1 })
        {
            using var game = new Game(settings => settings.HalfTurn = way < 0);
            Point foot = At(way * 300, way * 400);
            bool IsBarred(float east) => !game.Await(game.Map.Raycast(foot + new Point(east, 0, -3), foot + new Point(east, 0, 3))).IsClear;
            if (way < 0) game.Client.SentMeshes.Add(Cube.Between(default, new Point(1, 2, 3)).Digest); // as if the server had dropped it
            game.Await(game.Map.AddStructure(Cube.Between(default, new Point(1, 2, 2 - way)), foot + new Point(50, 0, 0)));
            long wall = game.Await(game.Map.AddStructure(Wall, foot, yaw: 90));
            Same((IsBarred(5), IsBarred(-5), IsBarred(9)), (true, false, false));
            game.Await(game.Map.RemoveStructure(wall));
            Check(!IsBarred(5));
            var broken = new StructureMesh(new[] { foot }, new[] { 0, 0, 7 });
            Same(Throws<NavcoreException>(() => game.Await(game.Map.AddStructure(broken, foot))).Status, "bad_input");
        }
    }

    public static void KeepsAFloorUnderItsAgents()
    {
        using var game = new Game();
        Point upstairs = new Point(300, 105, 400);
        Agent above = game.World.Add(new Agent(upstairs)), below = game.Spawn(300, 400);
        Structure deck = game.Client.Structures.Add(new Structure(Deck, upstairs));
        game.Step(3);
        Near(above.Position, upstairs, 0.15);
        Near(below.Position, At(300, 400), 0.15);
        Near(game.Await(game.Map.HeightAt(new Point(300, float.NaN, 400))), 100, 0.01);

        game.Await(game.Map.Reset());
        game.WaitUntil(() => deck.IsOnMap);
        Near(game.Await(game.Map.HeightAt(upstairs)), 105, 0.15);
        deck.Remove();
        game.Step(2);
        Near(game.Await(game.Map.HeightAt(upstairs)), 100, 0.01);
    }

    /// <summary>The test restarts the server once this has printed a line, and then sends one.</summary>
    public static void RebuildsAfterARestart()
    {
        using var game = new Game();
        int restarts = 0;
        game.Client.Restarted += () => restarts++;
        Point upstairs = new Point(600, 105, 300);
        game.Client.Structures.Add(new Structure(Deck, upstairs));
        Agent above = game.World.Add(new Agent(upstairs));
        game.Step(3);
        Console.WriteLine("walking");
        var restart = System.Threading.Tasks.Task.Run(Console.In.ReadLine);
        while (!restart.Wait(10)) game.Client.Update(0);
        game.WaitUntil(() => restarts > 0);
        game.Step(6);
        Near(above.Position, upstairs, 0.15);
    }
}
