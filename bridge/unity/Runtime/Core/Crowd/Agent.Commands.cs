using System;
using System.Collections.Generic;

namespace Navcore
{
    // The commands that an agent sends, and the parts of frames that it takes in.
    public sealed partial class Agent
    {
        const double AnyDistance = 1e6;

        // The course counts the agent's orders. A frame is out of date until the server has accepted the latest.
        int course, sentCourse, acceptedCourse;
        bool hasStoodHere;
        long enteredLink;
        Action announceLink;

        bool IsUpToDate => course == acceptedCourse && !IsRemoved;
        bool HasLostQuarry => quarry != null && (quarry.IsRemoved || (quarry.World ?? World) != World);

        // An agent that was on a link when the world was lost, or that the game moves, may be far from ground.
        bool SpawnsAnywhere => hasStoodHere || order == Order.Drive;

        // The server has no speed of 0.
        float SentSpeed => speed < 0 ? speed : Math.Max(speed, Slowest);

        internal override Op? OpFor(Change change) => change switch
        {
            Change.Remove => Op.Remove,
            Change.Add => Op.Spawn,
            Change.Configure => Op.Configure,
            Change.Place => Op.Place,
            Change.FinishLink => Op.FinishLinks,
            _ when order == Order.Drive => Op.Drive,
            _ when order == Order.None || isStopped || HasLostQuarry => Op.Stop,
            _ when order == Order.Go => Op.SetGoals,
            _ when !quarry.IsOnMap => null,
            _ => order == Order.Follow ? Op.Follow : Op.Flee,
        };

        internal override bool CanShare(Op op, Member member) => member is Agent other && op switch
        {
            Op.Spawn => profile == other.profile && SpawnsAnywhere == other.SpawnsAnywhere && CanShare(Op.Configure, other),
            Op.Configure => UnsetParameters == other.UnsetParameters,
            Op.SetGoals => group == other.group && via == other.via && Partial == other.Partial
                && StoppingDistance > 0 == other.StoppingDistance > 0,
            _ => true,
        };

        internal override void Write(Message message, Op op, List<Member> owners)
        {
            Axes axes = World.Client.Axes;
            double? snap = World.Client.Settings.SentSnap;
            Column<long> ids = IdsOf(owners), quarries = new Column<long>(owners, one => ((Agent)one).quarry.Id);
            var positions = new Column<Point>(owners, one => ((Agent)one).latest);
            var distances = new Column<double>(owners, one => ((Agent)one).distance);
            switch (op)
            {
                case Op.Spawn: Protocol.Spawn(message, axes, positions, profile, snap: SpawnsAnywhere ? AnyDistance : snap); break;
                case Op.Configure: Protocol.Configure(message, axes, ids); break;
                case Op.Remove: Protocol.Remove(message, axes, ids); return;
                case Op.Place: Protocol.Place(message, axes, ids, positions, snap); return;
                case Op.FinishLinks: Protocol.FinishLinks(message, axes, ids); return;
                case Op.Stop: Protocol.Stop(message, axes, ids); break;
                case Op.Drive: Protocol.Drive(message, axes, ids, to: positions); break;
                case Op.Follow: Protocol.Follow(message, axes, ids, quarries, distances); break;
                case Op.Flee: Protocol.Flee(message, axes, ids, quarries, distances); break;
                case Op.SetGoals:
                    var goals = group == null ? new Column<Point>(owners, one => ((Agent)one).Destination) : Destination;
                    var urgencies = new Column<double>(owners, one => ((Agent)one).urgency);
                    Column<double>? within = null;
                    Column<Point>? points = null;
                    if (StoppingDistance > 0) within = new Column<double>(owners, one => ((Agent)one).StoppingDistance);
                    if (via != null) points = new Column<Point>(via);
                    Protocol.SetGoals(message, axes, ids, goals, within, Partial, points, loops, group != null, urgencies, snap);
                    break;
            }
            if (op is Op.Spawn or Op.Configure) WriteParameters(message, owners);
            else foreach (Agent owner in owners) owner.sentCourse = owner.course;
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
            (State, Cause, BlockingObstacle) = (state, Cause.None, null);
            if (!isStopped) remaining = metresLeft;
        }

        internal void TakeReason(Cause cause, Obstacle obstacle)
        {
            if (IsUpToDate) (Cause, BlockingObstacle) = (cause, obstacle);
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
    }
}
