using System;
using System.Collections.Generic;

namespace Navcore
{
    // An agent's dealings with the server.
    public sealed partial class Agent
    {
        const double AnyDistance = 1e6;

        // A frame tells of the course that the server has, which the game may have changed since.
        int course, sentCourse, acceptedCourse;
        bool hasStoodHere;
        long enteredLink;
        Action announceLink;

        bool IsUpToDate => course == acceptedCourse && !IsRemoved;
        bool HasLostQuarry => quarry != null && (quarry.IsRemoved || (quarry.World ?? World) != World);

        // One that was on a link when the world was lost, or that the game moves, may be far from ground.
        bool SpawnsAnywhere => hasStoodHere || order == Order.Drive;

        internal override string OpFor(Change change) => change switch
        {
            Change.Remove => "remove",
            Change.Add => "spawn",
            Change.Configure => "configure",
            Change.Place => "place",
            _ when order == Order.Drive => "drive",
            _ when order == Order.None || isStopped || HasLostQuarry => "stop",
            _ when order == Order.Go => "set_goals",
            _ when !quarry.IsOnMap => null,
            _ => order == Order.Follow ? "follow" : "flee",
        };

        internal override bool CanShare(string op, Member other) => op switch
        {
            "spawn" => profile == ((Agent)other).profile && SpawnsAnywhere == ((Agent)other).SpawnsAnywhere,
            "set_goals" => group == ((Agent)other).group,
            _ => true,
        };

        internal override void Write(Message message, string op, List<Member> owners)
        {
            if (op != "spawn") WriteIds(message, owners);
            switch (op)
            {
                case "remove": return;
                case "configure": WriteTraits(message, owners); return;
                case "spawn":
                    if (profile != "") message.Key("profile").Text(profile);
                    WriteTraits(message, owners);
                    goto case "place";
                case "place":
                    WritePoints<Agent>(message, "positions", owners, one => one.latest);
                    if (op == "spawn" && SpawnsAnywhere) message.Key("snap").Number(AnyDistance);
                    else World.Client.Settings.WriteSnap(message);
                    return;
                default: WriteOrder(message, op, owners); return;
            }
        }

        internal override void Accept(Change change, Value result, int index)
        {
            if (change == Change.Add) Id = result["ids"].LongAt(index);
            if (change == Change.Remove) Id = NoId;
            if (change == Change.Order) acceptedCourse = sentCourse;
        }

        internal override void Refuse(Change change, NavcoreException error)
        {
            if (change == Change.Order && (Unsent & Change.Order) == 0) ResetPath();
            if (change == Change.Add) State = AgentState.Idle;
            base.Refuse(change, error);
        }

        internal override void StartOver()
        {
            base.StartOver();
            Velocity = default;
            if (order != Order.None || course != acceptedCourse) ChangeCourse();
        }

        internal void TakeFrame(Point position, Point velocity, AgentState state, float metresLeft)
        {
            if (order != Order.Drive && (Unsent & Change.Place) == 0)
                (shownFrom, latest, hasStoodHere) = (Position, position, true);
            Velocity = velocity;
            if (HasLostQuarry) ResetPath();
            if (!IsUpToDate) return;
            State = state;
            if (!isStopped) remaining = metresLeft;
        }

        internal void TakeRoute(Value points, int first, int count)
        {
            if (route == null || !IsUpToDate || isStopped) return;
            route.Clear();
            for (int row = first; row < first + count; row++) route.Add(World.Client.Axes.ReadSingle(points, row));
        }

        internal void TakeArrival()
        {
            if (!IsUpToDate) return;
            arrivedAt = latest;
            // The order is done, so a rebuilt world does not make it arrive twice.
            if (order == Order.Go && (Unsent & Change.Order) == 0) order = Order.None;
            World.Client.Notify(Arrived);
        }

        internal void TakeBlockage() => World.Client.Notify(IsUpToDate ? Blocked : null);

        internal void TakeNewRoute() => World.Client.Notify(IsUpToDate ? Replanned : null);

        internal void TakeLink(long link)
        {
            enteredLink = link;
            if (!IsRemoved) World.Client.Notify(announceLink ??= () => EnteredLink?.Invoke(enteredLink));
        }

        static void WriteTraits(Message message, List<Member> owners)
        {
            WriteNumbers<Agent>(message, "radius", owners, one => one.radius);
            WriteNumbers<Agent>(message, "speed", owners, one => one.speed < 0 ? one.speed : Math.Max(one.speed, Slowest));
            WriteNumbers<Agent>(message, "height", owners, one => one.height);
            WriteNumbers<Agent>(message, "acceleration", owners, one => one.acceleration);
            WriteNumbers<Agent>(message, "priority", owners, one => one.priority);
            WriteNumbers<Agent>(message, "layers", owners, one => one.layers);
            WriteNumbers<Agent>(message, "mask", owners, one => one.mask);
        }

        void WriteOrder(Message message, string op, List<Member> owners)
        {
            foreach (Agent owner in owners) owner.sentCourse = owner.course;
            switch (op)
            {
                case "drive": WritePoints<Agent>(message, "to", owners, one => one.latest); break;
                case "set_goals":
                    if (group == null) WritePoints<Agent>(message, "goals", owners, one => one.Destination);
                    else World.Client.Axes.Write(message.Key("together").Flag(true).Key("goals"), Destination);
                    WriteNumbers<Agent>(message, "urgency", owners, one => one.urgency);
                    World.Client.Settings.WriteSnap(message);
                    break;
                case "follow" or "flee":
                    message.Key("others").BeginPacked(owners.Count);
                    foreach (Agent owner in owners) message.Pack(owner.quarry.Id);
                    WriteNumbers<Agent>(message, "distance", owners, one => one.distance);
                    break;
            }
        }
    }
}
