using System.IO;
using UnityEngine;
using UnityEngine.Events;

namespace Navcore
{
    /// <summary>The scene's client. Changes to its fields apply when it is next enabled.</summary>
    [AddComponentMenu("Navcore/Navcore Connection"), DisallowMultipleComponent, DefaultExecutionOrder(-100)]
    public sealed class NavcoreConnection : MonoBehaviour
    {
        /// <summary>The name of a player's server, and of its folder among the player's data.</summary>
        public const string ServerName = "navcore-server";

        [Tooltip("A baked map, such as Assets/Valley.nav, for which it starts a server of its own")]
        public string mapFile = "";

        [Tooltip("Flags of `navcore bake`, for the Bake button")]
        public string bakeFlags = "--profile game --learn none";

        [Tooltip("The layers whose terrains, meshes and colliders are baked")]
        public LayerMask bakeLayers = -1;

        [Tooltip("With no map file, your own server's address, as `navcore serve` prints it")]
        public string address = "tcp://127.0.0.1:5555";

        [Tooltip("Empty if the server wants none. It is saved with the scene, and sent unencrypted")]
        public string password = "";

        [Tooltip("Empty for the server's first map")]
        public string map = "";

        [Tooltip("The name of a copy of the map to share with other clients. Empty for one of its own")]
        public string share = "";

        [Tooltip("Where in the scene a level's origin lies, or terrain's south-west cell at elevation 0")]
        public Vector3 origin;

        [Tooltip("For a map whose glTF or OBJ was exported from this scene, or imported into it")]
        public bool halfTurn;

        [Tooltip("Steps in a second of game time"), Range(2, 120)]
        public float tickRate = 20;

        [Tooltip("How many metres off the ground a point may be. 0 means a cell, or on a level a body's height"), Min(0)]
        public float snap;

        [Tooltip("An agent this many metres from its goal has arrived"), Min(0.001f)]
        public float arrivalDistance = 0.5f;

        [Tooltip("The map's edits are gone, as after a restart, so make them again")]
        public UnityEvent onRestarted = new UnityEvent();

        [Tooltip("The map file's server cannot run. With its status, such as bad_map, and the reason, which is also logged")]
        public UnityEvent<string, string> onServerFailed = new UnityEvent<string, string>();

        Client client;

        /// <summary>The installed navcore, which serves in the editor. The inspector sets it.</summary>
        public static string Installed { get; set; } = "navcore";

        /// <summary>The first connection that was enabled. Agents and obstacles use it unless they name another.</summary>
        public static NavcoreConnection Main { get; private set; }

        /// <summary>The core's client, or null while this component is disabled.</summary>
        public Client Client => client;

        /// <summary>This component's fields as settings, for a client of your own.</summary>
        public Settings ToSettings() => new Settings
        {
            ServerCommand = string.IsNullOrEmpty(mapFile) ? null : ServerCommand(),
            Address = address, Password = password, Map = map, Share = share, Origin = origin, HalfTurn = halfTurn,
            TickRate = tickRate, Snap = snap, WorldOptions = { ["arrival_distance"] = arrivalDistance },
        };

        internal static World WorldOf(NavcoreConnection named) => ClientOf(named)?.World;

        internal static Client ClientOf(NavcoreConnection named)
        {
            NavcoreConnection connection = named != null ? named : Main;
            return connection != null ? connection.client : null;
        }

        // With domain reload off, statics outlive play mode.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void ForgetMain() => Main = null;

        string[] ServerCommand()
        {
            if (Application.isEditor) return new[] { Installed, "serve", Path.GetFullPath(mapFile) };
            string folder = Path.Combine(Application.dataPath, ServerName);
            string program = Path.Combine(folder, ServerName + (ChildProcess.IsWindows ? ".exe" : ""));
            return new[] { program, Path.Combine(folder, "maps", Path.GetFileName(mapFile)) };
        }

        void OnEnable()
        {
            client = new Client(ToSettings());
            client.Failed += problem => Debug.LogWarning($"navcore: {problem}", this);
            client.Restarted += () => Debug.LogWarning("navcore: the map's edits are gone, as after a restart", this);
            client.Restarted += onRestarted.Invoke;
            client.ServerLogged += line => Debug.LogWarning($"navcore: {line}", this);
            client.ServerFailed += error => Debug.LogError($"navcore: {error.Message}", this);
            client.ServerFailed += error => onServerFailed.Invoke(error.Status, error.Message);
            if (Main == null) Main = this;
        }

        void Update()
        {
            if (Main == null) Main = this; // The last one has gone with its scene.
            client?.Update(Time.deltaTime);
        }

        // Unity calls this before a domain reload, on leaving play mode and on quitting.
        void OnDisable()
        {
            if (Main == this) Main = null;
            Client closing = client;
            client = null;
            closing?.Dispose();
        }
    }
}
