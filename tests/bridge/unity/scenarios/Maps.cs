using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Navcore;
using static Program;

static class Maps
{
    public static void AnswersQueries()
    {
        using var game = new Game(settings => settings.Origin = new Point(1000, -100, 0));
        Map map = game.Map;
        Point start = new Point(1100, 0, 200), goal = new Point(1100, 0, 500), beyond = new Point(1100, 0, 1030);
        Task<float>[] heights = Enumerable.Range(0, 50).Select(index => map.HeightAt(index % 2 == 0 ? start : beyond)).ToArray();
        Check(game.Await(Task.WhenAll(heights)).Select((y, index) => index % 2 == 0 ? y == 0 : float.IsNaN(y)).All(holds => holds));

        Route route = game.Await(map.Route(start, goal, "adult", radius: 1));
        Same((route.Status, route.Points[0], route.Points.Last()), (RouteStatus.Found, start, goal));
        Near(route.Length, 300, 1e-3);
        Route[] routes = game.Await(map.Routes(new[] { start }, new[] { goal, beyond }, partial: true));
        Same((routes[1].Status, routes[1].Points[0]), (RouteStatus.Partial, start));
        Same(game.Await(map.RouteToNearest(start, new[] { goal, start + new Point(50, 0, 0) })).Goal, 1);
        Near(game.Await(map.NearestWalkable(beyond, 50)).Value, new Point(1100, 0, 1000), 5.01);
        Check(game.Await(map.NearestWalkable(beyond, 5)) == null && game.Await(map.Reachable(start, goal)));
        Same(game.Await(map.RandomPoints(start, 9, within: 30)).Count(one => (one - start).FlatLength <= 30), 9);
        Same(Throws<NavcoreException>(() => game.Await(map.Route(start, beyond))).Status, "bad_input");

        Value costs = game.Await(map.Ask(Protocol.CostField(start, direction: "to")))["costs"];
        Same((costs.AsDoubles().Length, costs.AsDoubles().Min()), (101 * 101, 0.0));

        Value raw = game.Await(game.Client.Request("height_at", new Dictionary<string, object> { ["points"] = new double[] { 1, 2, 0 } }));
        game.Await(map.HeightAt(beyond));
        Same(raw["heights"].AsDoubles()[0], 100);
        Same(Throws<NavcoreException>(() => game.Await(game.Client.Request("dance"))).Status, "bad_message");
    }

    public static void EditsTheMap()
    {
        using var game = new Game();
        Map map = game.Map;
        Point start = At(900, 880), goal = At(900, 920);
        Shape river = Shape.Box(At(500, 900), new Point(1100, 0, 4));
        game.Await(map.Block(river));
        Check(!game.Await(map.Reachable(start, goal)));
        var (isClear, last) = game.Await(map.Raycast(start, goal));
        Check(!isClear && last.Z > 880 && last.Z < 900, last);

        Agent agent = game.Spawn(start.X, start.Z);
        var news = new List<string>();
        agent.Blocked += () => news.Add("blocked");
        agent.EnteredLink += link => news.Add($"link {link}");
        agent.SetDestination(goal);
        game.StepUntil(() => agent.State == AgentState.Arrived);
        Check(agent.Cause == Cause.NoRoute && agent.Position.Z > 896, agent.Position);
        agent.ResetPath();
        agent.Partial = false;
        agent.SetDestination(goal);
        game.StepUntil(() => news.Count > 0);
        Same((agent.Cause, agent.BlockingObstacle), (Cause.NoRoute, null));
        long ferry = game.Await(map.AddLink(At(900, 890), At(900, 910), cost: 1, capacity: 1, manual: true));
        Same(game.Await(map.Route(start, goal)).Links.Single().Link, ferry);
        game.StepUntil(() => agent.State == AgentState.Crossing);
        agent.FinishLink();
        game.StepUntil(() => agent.State == AgentState.Arrived);
        Same(string.Join(", ", news), $"blocked, link {ferry}");
        Same(agent.Cause, Cause.None);
        var crate = new Obstacle(Shape.Box(At(900, 930), new Point(4, 0, 4)));
        game.World.Add(crate);
        agent.SetDestination(At(900, 930));
        game.StepUntil(() => agent.State == AgentState.Blocked);
        Same((agent.Cause, agent.BlockingObstacle), (Cause.Obstacle, crate));
        agent.StoppingDistance = 4;
        agent.SetDestination(At(920, 920), new[] { At(900, 920) });
        game.StepUntil(() => agent.State == AgentState.Arrived);
        Check((agent.Position - At(916, 920)).FlatLength < 1, agent.Position);
        game.Await(Task.WhenAll(map.RemoveLink(ferry), map.Unblock(river)));

        double usual = game.Await(map.Route(start, goal)).Cost;
        Shape bog = Shape.Mesh(new[] { At(700, 800), At(1000, 800), At(1000, 1000), At(700, 1000) }, new[] { 0, 1, 2, 0, 2, 3 });
        game.Await(map.ScaleCost(bog, 2, new[] { "adult" }));
        Near(game.Await(map.Route(start, goal)).Cost, 2 * usual, 0.01);
        game.Await(map.ScaleCost(bog, 1));
    }

    /// <summary>The map has 30 m cells, a peak 1,200 m east and 750 m north, and a hole at 300 m and 150 m.</summary>
    public static void PutsThePeakWhereTheServerHasIt()
    {
        using var game = new Game(settings => settings.Origin = new Point(10, 20, 30));
        Heightmap ground = game.Await(game.Map.Heightmap());
        Point peak = Samples(ground).OrderBy(one => one.Y).Last();
        Near(peak, new Point(1210, 520, 780), 0.01);
        foreach (Point sample in Samples(ground).Where(one => (one - peak).FlatLength < 50))
            Near(sample.Y, game.Await(game.Map.HeightAt(sample)), 0.01);
        Same(ground.Size.X / (ground.Resolution - 1), 15f);
        Same(Area(ground), (52 * 34 - 1) * 900.0);
        Check(!ground.IsSurface[9, 19] && !ground.IsSurface[10, 20] && ground.IsSurface[11, 20] && ground.IsSurface[10, 18]);
    }

    /// <summary>On the same map.</summary>
    public static void HidesBehindThePeak()
    {
        using var game = new Game(settings => settings.Origin = new Point(10, 20, 30));
        Map map = game.Map;
        Point post = new Point(910, 0, 780), behind = new Point(1510, 0, 780), south = new Point(910, 0, 330);
        Check(!game.Await(map.CanSee(post, behind)) && game.Await(map.CanSee(post, south)));
        Check(game.Await(map.CanSee(post, behind, eyeHeight: 900)) && !game.Await(map.CanSee(post, south, maxDistance: 400)));
        Check(!game.Await(map.CanSee(post, south, 0, 0)) && game.Await(map.CanSee(post, south, 0, 0, curvature: false)));
        Same(string.Join(",", game.Await(map.LineOfSight(new[] { post }, new[] { behind, south }))), "False,True");

        int[] counts = game.Await(map.Viewshed(new[] { post, post }, maxDistance: 30));
        Same((counts.Length, counts.Sum(), counts[(34 - 25) * 53 + 30]), (35 * 53, 10, 2));
        bool[] seen = counts.Select(count => count > 0).ToArray();
        double usual = game.Await(map.Route(south, post)).Cost;
        game.Await(map.ScaleCost(seen, 10, new[] { "adult" }));
        Check(game.Await(map.Route(south, post)).Cost > 1.25 * usual);
        game.Await(Task.WhenAll(map.ScaleCost(seen, 1), map.Block(seen)));
        Check(!game.Await(map.Raycast(south, post)).IsClear);
        game.Await(map.Unblock(seen));
        Same(game.Await(map.Route(south, post)).Cost, usual);
    }

    public static void KeepsScaleAndEdges()
    {
        // A plane that rises by 1 a cell eastwards and 2 northwards.
        float[] cells = Enumerable.Range(0, 346 * 535).Select(index => index % 535 + 2f * (345 - index / 535)).ToArray();
        var padded = new Heightmap(cells, 535, 30, default);
        Same((padded.Resolution, padded.Size.X, padded.Size.Z), (1025, 1024 * 30f, 1024 * 30f));
        Same(Area(padded), 534 * 345 * 900.0);
        Check(padded.IsSurface[344, 533] && padded.Heights[345, 534] == 1 && padded.Heights[0, 0] < 1e-6);

        var shrunk = new Heightmap(cells, 535, 30, default, largest: 129);
        Same((shrunk.Resolution, shrunk.Size.X), (129, 534 * 30f));
        Near(Area(shrunk) / shrunk.Size.X, 345 * 30 + 63, 63);
        foreach (Point sample in Samples(shrunk).Where(one => one.Z <= 345 * 30))
            Near(sample.Y, (sample.X + 2 * sample.Z) / 30, 0.01);
    }

    static double Area(Heightmap ground) =>
        ground.IsSurface.Cast<bool>().Count(isSurface => isSurface) * Math.Pow(ground.Size.X / (ground.Resolution - 1), 2);

    /// <summary>Where Unity puts each sample.</summary>
    static IEnumerable<Point> Samples(Heightmap ground) =>
        from z in Enumerable.Range(0, ground.Resolution)
        from x in Enumerable.Range(0, ground.Resolution)
        let spacing = ground.Size.X / (ground.Resolution - 1)
        select ground.Corner + new Point(x * spacing, ground.Heights[z, x] * ground.Size.Y, z * spacing);
}
