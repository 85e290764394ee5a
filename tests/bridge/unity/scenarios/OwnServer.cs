using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using Navcore;
using static Program;

/// <summary>Clients that start their own server.</summary>
static class OwnServer
{
    static Game Serving(params string[] command) => new Game(settings => settings.ServerCommand = command);

    static bool IsRunning(int id) => Process.GetProcesses().Any(process => process.Id == id);

    public static void CrashesLoseNoEditsAndNoAgents()
    {
        int last;
        using (Game game = Serving(Given["navcore"], "serve", Given["map"], "--no-warm-up"))
        {
            game.Client.Restarted += () => Check(false, "the edits were lost");
            Structure wall = game.Client.Structures.Add(new Structure(Cube.Between(new Point(-1, -1, -9), new Point(1, 3, 9)), At(500, 300)));
            game.Await(game.Map.Block(Shape.Box(At(120, 100), new Point(2, 0, 20))));
            game.Await(game.Map.SetHeights(new float[60, 90], row: 0, column: 0));
            long link = game.Await(game.Map.AddLink(At(700, 100), At(900, 100), 1));
            Agent agent = game.Spawn(100, 100);
            agent.SetDestination(At(140, 100));
            bool IsClear(float east, float north) => game.Await(game.Map.Raycast(At(east - 5, north), At(east + 5, north))).IsClear;
            for (int crash = 0; crash < 2; crash++)
            {
                game.Step(20);
                Process.GetProcessById(game.Client.ServerProcessId).Kill();
            }
            game.StepUntil(() => agent.State == AgentState.Arrived);
            Same((IsClear(120, 100), IsClear(500, 300), game.Await(game.Map.HeightAt(At(10, 990)))), (false, false, 0f));
            game.Await(game.Map.RemoveLink(link));
            Check(wall.IsOnMap && game.Count("agents") == 1);
            last = game.Client.ServerProcessId;
            Check(IsRunning(last));
        }
        Check(!IsRunning(last), "the server was left behind");
    }

    public static void FailsWithOneEvent()
    {
        Fails("bad_map", "nulle part é.nav", Given["navcore"], "serve", "nulle part é.nav");
        Fails("cannot_start", "no-such-navcore did not start", "no-such-navcore");
        Fails("cannot_start", "--no \"flag\\", Given["navcore"], "serve", "--no \"flag\\");
    }

    static void Fails(string status, string words, params string[] command)
    {
        using Game game = Serving(command);
        var failures = new List<NavcoreException>();
        game.Client.ServerFailed += failures.Add;
        for (int attempt = 0; attempt < 2; attempt++) Throws<OperationCanceledException>(() => game.Await(game.Map.HeightAt(At(1, 1))));
        Same(failures.Single().Status, status);
        Check(failures[0].Message.Contains(words), failures[0].Message);
    }
}
