using System.Linq;
using Navcore;
using static Program;

/// <summary>Flat ground that reaches 102 km from its origin.</summary>
static class Far
{
    public static void IsExactToACentimetre()
    {
        var far = new Point(100_000, 0, 100_000);
        foreach (Point origin in new[] { new Point(0, 0, 0), new Point(-100_000, 0, -100_000) })
        {
            using var game = new Game(settings => settings.Origin = origin);
            Point start = origin + far + new Point(0.013f, 0, 0.027f), goal = origin + far + new Point(7.771f, 0, 3.349f);
            Route route = game.Await(game.Map.Route(start, goal));
            Near(route.Points.First(), start, 0.01);
            Near(route.Points.Last(), goal, 0.01);
            Agent agent = game.World.Add(new Agent(start) { Speed = 4, ReportsRoute = true });
            game.Step(3);
            Near(agent.Position, start, 0.01);
            agent.SetDestination(goal);
            game.StepUntil(() => !agent.PathPending);
            Near(agent.Route.Last(), goal, 0.01);
            game.StepUntil(() => agent.State == AgentState.Arrived);
        }
    }
}
