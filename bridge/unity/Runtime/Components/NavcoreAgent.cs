using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Events;

namespace Navcore
{
    /// <summary>Walks its transform over the map. Its members are named as NavMeshAgent's are.</summary>
    [AddComponentMenu("Navcore/Navcore Agent"), DisallowMultipleComponent, DefaultExecutionOrder(-50)]
    public sealed partial class NavcoreAgent : MonoBehaviour
    {
        const float SlowestToFace = 0.05f; // m/s

        [Tooltip("Empty for the scene's main connection")]
        public NavcoreConnection connection;

        [Tooltip("Empty for the map's first. It is read when the agent is first used")]
        public string profile = "";

        [Tooltip("Metres"), Min(0.001f)] public float radius = 0.3f;
        [Tooltip("Metres"), Min(0.001f)] public float height = 1.8f;
        [Tooltip("Metres from the ground to the transform")] public float baseOffset;
        [Tooltip("Metres a second, on the flat"), Min(0)] public float speed = 1.42f;
        [Tooltip("Metres a second, each second"), Min(0.001f)] public float acceleration = 10;
        [Tooltip("Degrees a second. It turns only the transform"), Min(0)] public float angularSpeed = 360;
        [Tooltip("It never makes way for an agent of a lower priority")] public float priority;
        [Tooltip("A bit for each avoidance layer that it is on")] public uint layers = 1;
        [Tooltip("A bit for each avoidance layer that it avoids")] public uint mask = 1;
        [Tooltip("How much it slows in a dense crowd: 1 as people do, or -1 for the profile's"), Min(-1)] public float crowding = -1;

        [Tooltip("Metres from a goal at which it arrives, or 0 for the world's distance"), Min(0)] public float stoppingDistance;
        [Tooltip("It goes as near as it can to a goal out of reach. Otherwise it is blocked")] public bool partial = true;

        [Tooltip("Where it sets off for as the scene starts. The editor draws the route there")]
        public Transform goal;

        [Tooltip("The game moves this transform, as for a player, and the others avoid it")]
        public bool isDriven;

        public bool updatePosition = true, updateRotation = true;

        public UnityEvent onArrived = new UnityEvent(), onBlocked = new UnityEvent();

        [Tooltip("With the server's reason, which is also logged")]
        public UnityEvent<string> onRefused = new UnityEvent<string>();

        Agent agent;
        Vector3 lastSeenAt;

        /// <summary>The core's agent, for the other orders and events. It is new after this or the connection was disabled.</summary>
        public Agent Agent => agent == null || agent.IsRemoved ? agent = NewAgent() : agent;

        public Vector3 destination { get => Agent.Destination; set => SetDestination(value); }
        public bool isStopped { get => Agent.IsStopped; set => Agent.IsStopped = value; }
        public float remainingDistance => Agent.RemainingDistance;
        public bool pathPending => Agent.PathPending;
        public bool hasPath => Agent.HasPath;
        public bool isOnMap => Agent.IsOnMap;
        public AgentState state => Agent.State;
        public Cause cause => Agent.Cause;
        public Vector3 velocity => Agent.Velocity;
        public Vector3 nextPosition => Agent.Position + Lift;

        Point Lift => new Point(0, baseOffset, 0);
        Point Feet => transform.position - Lift;

        /// <summary>Sends it to a goal. Returns whether it took the order, as it does while this is enabled and not driven.</summary>
        public bool SetDestination(Vector3 target)
        {
            if (!enabled || !gameObject.activeInHierarchy || isDriven) return false;
            (Agent.Partial, Agent.StoppingDistance) = (partial, stoppingDistance);
            Agent.SetDestination(target);
            return true;
        }

        /// <summary>Puts it at the end of the link that it is on, as when a manual crossing is over.</summary>
        public void CompleteOffMeshLink() => Agent.FinishLink();

        public void ResetPath() => Agent.ResetPath();

        /// <summary>Teleports the agent, so that its feet are at that position.</summary>
        public bool Warp(Vector3 newPosition)
        {
            Agent.Warp(newPosition);
            transform.position = nextPosition;
            lastSeenAt = transform.position;
            return true;
        }

        Agent NewAgent()
        {
            lastSeenAt = transform.position;
            var made = new Agent(Feet, profile);
            made.Arrived += onArrived.Invoke;
            made.Blocked += onBlocked.Invoke;
            made.Refused += error =>
            {
                Debug.LogWarning($"navcore: {error.Message}", this);
                onRefused.Invoke(error.Message);
            };
            return made;
        }

        void Start()
        {
            if (goal != null) SetDestination(goal.position);
        }

        void Update()
        {
            Agent core = Agent;
            PassParametersTo(core);
            (core.Partial, core.StoppingDistance) = (partial, stoppingDistance);
            if (isDriven) core.Drive(Feet);
            else if (core.State == AgentState.Driven) core.ResetPath();
            else if (transform.position != lastSeenAt && (updatePosition || core.World == null)) core.Warp(Feet);
            if (core.World == null) NavcoreConnection.WorldOf(connection)?.Add(core);
            if (!isDriven) Show(core);
            lastSeenAt = transform.position;
        }

        void Show(Agent core)
        {
            if (updatePosition) transform.position = nextPosition;
            Point heading = core.Velocity;
            if (!updateRotation || heading.FlatLength < SlowestToFace) return;
            Quaternion facing = Quaternion.LookRotation(new Vector3(heading.X, 0, heading.Z));
            transform.rotation = Quaternion.RotateTowards(transform.rotation, facing, angularSpeed * Time.deltaTime);
        }

        void OnDisable() => agent?.Remove();

        void OnDrawGizmosSelected()
        {
            Gizmos.color = Color.cyan;
            Gizmos.DrawWireSphere(Feet, radius);
            if (agent == null) return;
            agent.ReportsRoute = true;
            IReadOnlyList<Point> route = agent.Route;
            for (int index = 1; index < route.Count; index++) Gizmos.DrawLine(route[index - 1], route[index]);
        }
    }
}
