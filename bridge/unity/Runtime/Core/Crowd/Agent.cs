using System;
using System.Collections.Generic;

namespace Navcore
{
    public enum AgentState { Idle, Planning, Moving, Avoiding, Arrived, Blocked, Crossing, Driven }

    /// <summary>What keeps an agent that is blocked, or has arrived short, from its goal.</summary>
    public enum Cause { None, NoRoute, GoalBlocked, Obstacle, Crowd }

    /// <summary>One agent of a crowd. It takes orders at any time, even before it is in a world. Each replaces the last.</summary>
    public sealed partial class Agent : Member
    {
        enum Order { None, Go, Follow, Flee, Drive }

        const float Slowest = 1e-3f; // m/s

        readonly string profile;

        Order order;
        Agent quarry;
        object group;
        float distance, urgency, remaining;
        bool isStopped, loops;
        Point[] via;
        Point shownFrom, latest, arrivedAt;
        List<Point> route;

        /// <param name="profile">The name of a baked profile, or null for the map's first.</param>
        public Agent(Point position, string profile = null)
        {
            shownFrom = latest = Destination = position;
            this.profile = profile ?? "";
            (radius, speed, height, acceleration) = (0.3f, 1.42f, 1.8f, 10); // an adult's
        }

        public event Action Arrived;
        public event Action Blocked;
        public event Action Replanned;

        /// <summary>The agent began to cross the off-mesh link with this id.</summary>
        public event Action<long> EnteredLink;

        /// <summary>Where its feet are in this frame, interpolated between ticks.</summary>
        public Point Position => shownFrom + (latest - shownFrom) * (World?.Blend ?? 1);

        public Point Velocity { get; private set; }
        public Point Destination { get; private set; }
        public AgentState State { get; private set; }
        public Cause Cause { get; private set; }

        /// <summary>The obstacle that is the <see cref="Cause"/>, or null.</summary>
        public Obstacle BlockingObstacle { get; private set; }

        /// <summary>Whether it goes as near as it can to a goal out of reach, and arrives there. It is read with each order.</summary>
        public bool Partial { get; set; } = true;

        /// <summary>How near to a goal it must come, in metres, or 0 for the world's distance. It is read with each order.</summary>
        public float StoppingDistance { get; set; }

        public bool PathPending => State == AgentState.Planning;
        public bool HasPath => IsBound && (isStopped || State is AgentState.Moving or AgentState.Avoiding or AgentState.Crossing);

        /// <summary>Metres to go along its route: 0 with no goal, and infinite while it waits for a route or has none.</summary>
        public float RemainingDistance =>
            isStopped && order == Order.Go && float.IsInfinity(remaining) ? Span(Destination - latest) : remaining;

        /// <summary>What is left of its route. It is empty unless it <see cref="ReportsRoute"/>.</summary>
        public IReadOnlyList<Point> Route => route ?? (IReadOnlyList<Point>)Array.Empty<Point>();

        public bool ReportsRoute
        {
            get => route != null;
            set => route = value ? route ?? new List<Point>() : null;
        }

        /// <summary>While it is true the agent stands, and keeps its order for later.</summary>
        public bool IsStopped
        {
            get => isStopped;
            set
            {
                if (value == isStopped) return;
                isStopped = value;
                if (IsBound) ChangeCourse();
            }
        }

        bool IsBound => order is Order.Go or Order.Follow or Order.Flee;

        /// <summary>Sends it to a goal. The same again changes nothing. When routes queue, the higher urgency goes first.</summary>
        public void SetDestination(Point goal, float urgency = 0) => Go(goal, urgency, null);

        /// <summary>Sends it through each of some points without a stop, and then to a goal. With a loop it goes on from there to the first.</summary>
        public void SetDestination(Point goal, IEnumerable<Point> via, bool loop = false)
        {
            Point[] points = new List<Point>(via).ToArray();
            Give(Order.Go);
            (Destination, urgency, this.via, loops) = (goal, 0, points, loop);
        }

        /// <summary>Puts it at the end of the link that it is on, as when a manual crossing is over.</summary>
        public void FinishLink()
        {
            if (IsOnMap) Unsent |= Change.FinishLink;
        }

        /// <summary>Keeps within that many metres of the target, edge to edge.</summary>
        public void Follow(Agent target, float distance = 1) => Pursue(Order.Follow, target, distance);

        /// <summary>Runs whenever the threat is within that many metres.</summary>
        public void Flee(Agent threat, float distance = 20) => Pursue(Order.Flee, threat, distance);

        /// <summary>Says where the game has moved it. Call it each frame. The agent yields to nothing.</summary>
        public void Drive(Point position)
        {
            if (order != Order.Drive) Give(Order.Drive);
            if (!position.Equals(latest)) Unsent |= Change.Order;
            shownFrom = latest = position;
        }

        public void ResetPath()
        {
            if (order != Order.None) Give(Order.None);
            Destination = latest;
        }

        /// <summary>Teleports the agent. Its order stands.</summary>
        public void Warp(Point position)
        {
            (shownFrom, latest, hasStoodHere) = (position, position, false);
            if (order == Order.None) Destination = position;
            Unsent |= Change.Place;
        }

        internal void Go(Point goal, float urgency, object group)
        {
            // Games set a goal each frame. If it only creeps, the agent carries on and nothing is pending.
            float shift = Span(goal - Destination);
            bool carriesOn = State == AgentState.Arrived
                ? quarry == null && shift <= radius && Span(latest - arrivedAt) <= radius
                : order == Order.Go && shift <= Math.Max(radius, (goal - latest).FlatLength / 10);
            if (!carriesOn || via != null) Give(Order.Go);
            else if (shift > 0 || urgency != this.urgency || group != this.group)
                (order, Unsent) = (Order.Go, Unsent | Change.Order);
            (Destination, this.urgency, this.group) = (goal, urgency, group);
        }

        // The length of a vector. Its y counts only on a level, where it may mean another storey.
        float Span(Point way) => way.Y != 0 && IsAmongStoreys ? way.Length : way.FlatLength;

        void Pursue(Order wanted, Agent other, float distance)
        {
            if (other == null) throw new ArgumentNullException(nameof(other));
            if (order != wanted || quarry != other) Give(wanted);
            else if (distance != this.distance) Unsent |= Change.Order;
            (quarry, this.distance) = (other, distance);
        }

        void Give(Order wanted)
        {
            (order, quarry, group, via, loops) = (wanted, null, null, null, false);
            remaining = IsBound ? float.PositiveInfinity : 0;
            route?.Clear();
            ChangeCourse();
        }

        void ChangeCourse()
        {
            State = order == Order.Drive ? AgentState.Driven : IsBound && !isStopped ? AgentState.Planning : AgentState.Idle;
            (Cause, BlockingObstacle) = (Cause.None, null);
            Unsent |= Change.Order;
            course++;
        }

        void Configure<T>(ref T parameter, T value) where T : IEquatable<T>
        {
            if (!parameter.Equals(value)) Unsent |= Change.Configure;
            parameter = value;
        }
    }
}
