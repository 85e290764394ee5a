using System;
using System.Text;
using Navcore;
using static Program;

/// <summary>The level that tests/gatehouse.py describes, as Unity would import its glTF.</summary>
static class Level
{
    static readonly Point Origin = new Point(5, -20, 7);

    // In glTF that is (east, up, -north), and Unity negates x.
    static Point In(float east, float north, float up) => Origin + new Point(-east, up, -north);

    public static void ChangesStorey()
    {
        using var game = new Game(settings => (settings.Origin, settings.HalfTurn) = (Origin, true));
        Map map = game.Map;
        Check(Throws<InvalidOperationException>(() => game.Await(map.Heightmap())).Message.Contains("is a level"));
        Check(map.IsLevel && Encoding.ASCII.GetString(game.Await(map.Mesh()), 0, 4) == "glTF");

        Agent agent = game.World.Add(new Agent(In(3.5f, 0, 0)) { Speed = 6 });
        Walk(game, agent, In(3.5f, 0, 0));
        Walk(game, agent, In(3.5f, 0, 3)); // Straight above is not the same goal again.

        agent.Warp(In(3.5f, 0, 3));
        Obstacle pillar = game.World.Add(new Obstacle(Shape.Circle(In(5.5f, 0, 0), 0.5f)));
        Check(Walk(game, agent, In(7.3f, 0, 3)) < 0.2);
        pillar.Shape = Shape.Circle(In(5.5f, 0, 3), 0.5f);
        Check(Walk(game, agent, In(3, 0, 3)) > 0.6);
        agent.SetDestination(In(3, 3, 3));
        game.StepUntil(() => agent.Velocity.Z < -2);

        Same(game.Await(map.Doors())["gate"], (In(5, 2.5f, 1.375f), new Point(0.25f, 2.75f, 3)));
        Near(game.Await(map.Marks())[0].Point, In(-6, 1, 0), 0.01);
        Route route = game.Await(map.Route(In(7, 2, 3), In(-7, 2, 0)));
        var link = game.Await(map.Links())[route.Links[0].Link];
        Same((link.Kind, link.Start), ("teleporter", route.Points[route.Links[0].Point]));
        game.Await(map.ShutDoor("gate"));
        Check(!game.Await(map.Reachable(In(3.5f, 0, 0), In(7, 0, 0))));
        game.Await(map.OpenDoor("gate"));
        Check(game.Await(map.Reachable(In(3.5f, 0, 0), In(7, 0, 0))));
    }

    /// <summary>Returns how far it strayed from a northing of 0.</summary>
    static float Walk(Game game, Agent agent, Point goal)
    {
        float furthest = 0;
        agent.SetDestination(goal);
        game.StepUntil(() =>
        {
            furthest = Math.Max(furthest, Math.Abs(agent.Position.Z - Origin.Z));
            return agent.State == AgentState.Arrived;
        });
        game.Step(2);
        Near(agent.Position, goal, 0.6);
        return furthest;
    }
}
