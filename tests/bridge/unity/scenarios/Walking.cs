using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Navcore;
using static Program;

/// <summary>Agents and obstacles on the flat map.</summary>
static class Walking
{
    public static void ArrivesOnceInTheScenesAxes()
    {
        using var game = new Game(settings => settings.Origin = new Point(-500, -90, 2000));
        // With y and z swapped or the origin ignored, these would be off the map.
        Point start = new Point(-400, 10, 2300), goal = new Point(-400, 10, 2310);
        Agent agent = game.World.Add(new Agent(start + new Point(0, 7, 0)) { Speed = 4, ReportsRoute = true });
        int arrivals = 0;
        agent.Arrived += () => arrivals++;
        agent.SetDestination(goal);
        Check(agent.PathPending && !agent.HasPath && float.IsInfinity(agent.RemainingDistance));
        game.StepUntil(() => !agent.PathPending);
        Check(agent.HasPath);
        Near(agent.RemainingDistance, 10, 0.5);
        Near(agent.Route.Last(), goal, 1e-3);
        game.Step(20);
        Near(agent.Velocity, new Point(0, 0, 4), 0.05);
        game.StepUntil(() => arrivals > 0);
        game.Step(10);
        Near(agent.Position, goal, 0.51);
        Same((arrivals, agent.State, agent.HasPath, agent.RemainingDistance), (1, AgentState.Arrived, false, 0f));
    }

    public static void MovesEvenlyBetweenTicks()
    {
        using var game = new Game();
        Agent agent = game.Spawn(100, 100);
        agent.SetDestination(At(200, 100));
        game.Step(20);
        for (int frame = 0; frame < 60; frame++)
        {
            float before = agent.Position.X;
            game.Client.Update(Game.Tick / 5);
            game.WaitUntil(() => !game.World.AwaitsReply);
            if (frame >= 10) Near(agent.Position.X - before, 4 * Game.Tick / 5, 0.002);
        }
    }

    public static void StopsResumesAndWarps()
    {
        using var game = new Game();
        Agent agent = game.Spawn(100, 100);
        agent.SetDestination(At(130, 100));
        game.Step(30);
        agent.IsStopped = true;
        game.Step(20);
        Point stood = agent.Position;
        game.Step(20);
        Near(agent.Position, stood, 1e-3);
        Near(agent.RemainingDistance, 130 - stood.X, 1);
        Check(agent.HasPath && !agent.PathPending);

        agent.SetDestination(At(stood.X, 120));
        game.Step(10);
        Near(agent.Position, stood, 1e-3);
        Near(agent.RemainingDistance, 20, 1e-2);
        agent.IsStopped = false;
        game.StepUntil(() => agent.Position.Z > 103);

        agent.Warp(At(stood.X, 150));
        Near(agent.Position, At(stood.X, 150), 1e-3);
        game.Step(20);
        Check(agent.Velocity.Z < -3 && agent.Position.Z > 140, agent.Position);

        agent.Speed = 2;
        game.Step(20);
        Near(agent.Velocity.Z, -2, 0.05);
        agent.ResetPath();
        game.Step(20);
        Same((agent.State, agent.HasPath, agent.RemainingDistance, agent.Velocity.Z), (AgentState.Idle, false, 0f, 0f));
    }

    public static void ChasesAGoalThatIsSetEachFrame()
    {
        using var game = new Game();
        Agent agent = game.Spawn(100, 100);
        for (int frame = 0; game.World.Steps < 40; frame++)
        {
            Check(frame < 20_000);
            agent.SetDestination(At(300, 100 + frame * 0.001f));
            game.Client.Update(Game.Tick / 5);
            Thread.Sleep(1);
        }
        Check(agent.HasPath && !agent.PathPending && agent.RemainingDistance < 198, agent.RemainingDistance);

        int arrivals = 0;
        agent.Arrived += () => arrivals++;
        Point goal = agent.Position + new Point(3, 0, 0);
        for (int tick = 0; tick < 60; tick++, game.Step()) agent.SetDestination(goal);
        Same(arrivals, 1);
        int ticksPending = 0;
        for (int tick = 0; tick < 40; tick++, game.Step())
        {
            agent.SetDestination(goal += new Point(0.05f, 0, 0));
            if (agent.PathPending) ticksPending++;
        }
        Check(ticksPending <= 10, ticksPending); // The server does plan again now and then.
        Near(agent.Position, goal, 1);
        game.Step(10);
        agent.Warp(At(100, 100));
        agent.SetDestination(goal);
        Check(agent.PathPending);
    }

    public static void FollowsFleesAndGoesTogether()
    {
        using var game = new Game();
        Agent dog = game.Spawn(100, 100), deer = game.Spawn(125, 100), player = new Agent(At(110, 100));
        dog.Follow(player, 2);
        deer.Flee(player, 15);
        game.Step(3);
        game.World.Add(player);
        Agent[] squad = Enumerable.Range(0, 6).Select(index => game.Spawn(300 + index, 300)).ToArray();
        game.World.SendTogether(squad, At(300, 315));
        for (int tick = 0; tick < 200; tick++)
        {
            player.Drive(At(110 + Math.Min(tick, 100) * 0.1f, 100));
            game.Step();
        }
        Near(dog.Position, At(120, 100), 3);
        Check((deer.Position - player.Position).FlatLength > 14, deer.Position);
        Check(squad.All(one => one.State == AgentState.Arrived && (one.Position - At(300, 315)).FlatLength < 4));
        player.Remove();
        game.Step(3);
        Same((dog.State, game.Count("agents")), (AgentState.Idle, 8L));
    }

    public static void GoesRoundObstacles()
    {
        using var game = new Game();
        // Turned 45° clockwise, this wall runs from north-west to south-east.
        Shape Wall(float north, float yaw, float y = 100) => Shape.Box(new Point(110, y, north), new Point(8, 2, 0.5f), yaw);
        Obstacle wall = game.World.Add(new Obstacle(Wall(100, 45)));
        Agent agent = game.Spawn(100, 100);
        float Swerve(float north)
        {
            agent.Warp(At(104, north));
            agent.SetDestination(At(116, north));
            float most = 0;
            game.StepUntil(() =>
            {
                most = Math.Max(most, Math.Abs(agent.Position.Z - north));
                return agent.State == AgentState.Arrived;
            });
            return most;
        }
        bool IsInWall(float east, float north)
        {
            Agent probe = game.Spawn(east, north);
            game.Step(15);
            probe.Remove();
            return (probe.Position - At(east, north)).FlatLength > 0.05;
        }

        Check(IsInWall(112, 98.1f) && !IsInWall(112, 102));
        Check(Swerve(100) > 2);
        long id = wall.Id;
        wall.Shape = Wall(115, -45);
        game.Step(3);
        Check(wall.Id == id && IsInWall(112, 117.1f) && !IsInWall(112, 113));
        Check(Swerve(100) < 0.1 && Swerve(115) > 2);
        wall.Shape = Wall(115, -45, y: 105);
        Check(Swerve(115) < 0.1);
        wall.Shape = Shape.Polygon(new[] { At(109, 113), At(111, 113), At(111, 117), At(109, 117) });
        Check(Swerve(115) > 2);
        wall.Layers = 2;
        Check(Swerve(115) < 0.1);
        agent.Mask = 3;
        Check(Swerve(115) > 2);
        wall.Remove();
        Check(Swerve(115) < 0.1);

        // It grows by less than a millimetre a frame while it moves, and then shrinks to nothing.
        Obstacle bush = game.World.Add(new Obstacle(Shape.Circle(At(110, 114), 0.1f)));
        game.Step(2);
        for (int frame = 1; frame <= 4000; frame++)
            bush.Shape = Shape.Circle(At(110, 114 + frame / 4000f), 0.1f + 0.0007f * frame);
        Check(Swerve(115) > 2);
        int refusals = 0;
        bush.Refused += _ => refusals++;
        bush.Shape = Shape.Circle(At(110, 115), 0);
        game.Step(6);
        Same((refusals, bush.IsOnMap), (1, false));
    }

    public static void OneBadGoalLosesNoOtherOrder()
    {
        using var game = new Game();
        Agent[] crowd = Enumerable.Range(0, 300).Select(index => game.Spawn(100, 100 + 2 * index)).ToArray();
        Agent lost = game.Spawn(-5000, 0);
        Obstacle speck = game.World.Add(new Obstacle(Shape.Circle(At(5, 5), -1)));
        var refused = new List<Member>();
        foreach (Member one in crowd.Append<Member>(lost).Append(speck))
            one.Refused += error => refused.Add(error.Status == "bad_input" ? one : null);
        int[] bad = { 0, 137, 138, 299 };
        for (int index = 0; index < crowd.Length; index++)
            crowd[index].SetDestination(At(!bad.Contains(index) ? 105 : index == 0 ? float.NaN : 1e5f, 100 + 2 * index));

        game.StepUntil(() => crowd.Count(one => one.State == AgentState.Arrived) == 296 && refused.Count == 6);
        Check(refused.ToHashSet().SetEquals(bad.Select(index => crowd[index]).Append<Member>(lost).Append(speck)));
        Check(bad.All(index => crowd[index].State == AgentState.Idle) && !lost.IsOnMap && !speck.IsOnMap);
        lost.Warp(At(50, 50));
        game.StepUntil(() => lost.IsOnMap);
        Same((game.Count("agents"), refused.Count), (301L, 6));
    }

    public static void BadGoalsEachFrameStarveNobody()
    {
        using var game = new Game();
        Agent stubborn = game.Spawn(100, 90), walker = game.Spawn(100, 100);
        walker.SetDestination(At(110, 100));
        Game.Spin(() =>
        {
            stubborn.SetDestination(At(-1000, 0));
            game.Client.Update(Game.Tick);
        }, () => walker.State == AgentState.Arrived);
    }

    public static void AllocatesNothing()
    {
        using var game = new Game();
        Agent[] crowd = Enumerable.Range(0, 200).Select(index => game.Spawn(100, 100 + 3 * index)).ToArray();
        Agent player = game.Spawn(50, 50);
        Obstacle cart = game.World.Add(new Obstacle(Shape.Circle(At(20, 20), 1)));
        int arrivals = 0;
        foreach (Agent agent in crowd) agent.Arrived += () => arrivals++;
        crowd[0].ReportsRoute = true;
        long BytesOver(int ticks)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int tick = 0; tick < ticks; tick++)
            {
                for (int index = 0; index < crowd.Length && tick % 25 == 0; index++)
                    crowd[index].SetDestination(At(tick % 50 == 0 ? 103 : 100, 100 + 3 * index));
                crowd[1].Speed = 4 + tick % 2;
                player.Drive(At(50 + tick % 2 * 0.1f, 50));
                cart.Shape = Shape.Circle(At(20 + tick % 2 * 0.1f, 20), 1);
                game.Step();
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Check(BytesOver(100) > 0, "buffers grow at first, so this runtime must count that");
        arrivals = 0;
        Same(BytesOver(300), 0);
        Check(arrivals > 2000, arrivals);
    }
}
