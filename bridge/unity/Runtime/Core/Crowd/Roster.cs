using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>Hands each part of a frame to the agent that it is about.</summary>
    internal sealed class Roster
    {
        readonly Dictionary<long, Agent> byId = new Dictionary<long, Agent>();
        readonly Dictionary<long, Obstacle> obstacles = new Dictionary<long, Obstacle>();
        readonly List<Agent> rows = new List<Agent>();
        readonly List<Member> routed = new List<Member>();
        long? number;

        public void Clear() => number = null;

        public void Index(List<Member> members)
        {
            byId.Clear();
            obstacles.Clear();
            foreach (Member member in members)
                if (member is Agent agent && agent.Id != Member.NoId) byId[agent.Id] = agent;
                else if (member is Obstacle obstacle && obstacle.Id != Member.NoId) obstacles[obstacle.Id] = obstacle;
        }

        /// <summary>Writes a tick that steps, and asks for all that <see cref="TakeFrame"/> reads.</summary>
        public void WriteStep(Message message, string token, float seconds, List<Member> members)
        {
            routed.Clear();
            foreach (Member member in members)
                if (member is Agent agent && agent.ReportsRoute && agent.IsOnMap) routed.Add(agent);
            Column<long>? routes = routed.Count > 0 ? Member.IdsOf(routed) : default(Column<long>?);
            Protocol.Tick(message, token, dt: seconds, single: true, roster: number, remaining: true, reasons: true, routes: routes);
        }

        public void TakeFrame(Value frame, Axes axes)
        {
            number = frame["roster"].AsLong();
            Value ids = frame["ids"], positions = frame["positions"], velocities = frame["velocities"];
            Value states = frame["states"], remaining = frame["remaining"];
            if (!ids.IsNil) rows.Clear();
            for (int row = 0; row < ids.Count / 8; row++) rows.Add(Find(ids, row));
            for (int row = 0; row < rows.Count; row++)
                rows[row]?.TakeFrame(axes.ReadSingle(positions, row), axes.ForVelocities.ReadSingle(velocities, row),
                    (AgentState)states.ByteAt(row), remaining.FloatAt(row));
            TakeRoutes(frame["route_counts"], frame["route_points"]);
            TakeReasons(frame["reason_ids"], frame["reason_causes"], frame["reason_obstacles"]);

            Value entered = frame["entered"];
            for (int place = 0; place < entered.Count / 8; place += 2) Find(entered, place)?.TakeLink(entered.LongAt(place + 1));
            Tell(frame["replanned"], agent => agent.TakeNewRoute());
            Tell(frame["blocked"], agent => agent.TakeBlockage());
            Tell(frame["arrived"], agent => agent.TakeArrival());
        }

        void TakeRoutes(Value counts, Value points)
        {
            for (int index = 0, first = 0; index < routed.Count; first += (int)counts.LongAt(index++))
                ((Agent)routed[index]).TakeRoute(points, first, (int)counts.LongAt(index));
        }

        void TakeReasons(Value ids, Value causes, Value obstacleIds)
        {
            for (int place = 0; place < causes.Count; place++)
            {
                obstacles.TryGetValue(obstacleIds.LongAt(place), out Obstacle obstacle);
                Find(ids, place)?.TakeReason((Cause)causes.ByteAt(place), obstacle);
            }
        }

        void Tell(Value ids, Action<Agent> news)
        {
            for (int place = 0; place < ids.Count / 8; place++)
                if (Find(ids, place) is Agent agent) news(agent);
        }

        Agent Find(Value ids, int place) => byId.TryGetValue(ids.LongAt(place), out Agent agent) ? agent : null;
    }
}
