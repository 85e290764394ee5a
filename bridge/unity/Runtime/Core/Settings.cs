using System;
using System.Collections.Generic;
using System.Text;

namespace Navcore
{
    /// <summary>The settings of a <see cref="Client"/>, which keeps a copy of them.</summary>
    public sealed class Settings
    {
        /// <summary>
        /// A program and its arguments, such as "navcore", "serve" and a map's path. If it is set, the client
        /// starts that server itself, and has no use for the address and the password.
        /// </summary>
        public string[] ServerCommand { get; set; }

        public string Address { get; set; } = "tcp://127.0.0.1:5555";

        /// <summary>The server's password, or empty if it wants none.</summary>
        public string Password { get; set; } = "";

        /// <summary>The name of the map to use, or empty for the server's first.</summary>
        public string Map { get; set; } = "";

        /// <summary>The name of a copy of the map to share with other clients, or empty for one of its own.</summary>
        public string Share { get; set; } = "";

        /// <summary>Where in the scene a level's origin lies, or terrain's south-west cell at elevation 0.</summary>
        public Point Origin { get; set; }

        /// <summary>Turns the map 180° about y, as a glTF or OBJ file's way into or out of Unity does.</summary>
        public bool HalfTurn { get; set; }

        /// <summary>Steps in a second of game time, from 2 to 1,000.</summary>
        public float TickRate { get; set; } = 20;

        /// <summary>How many metres off the ground a point may be. 0 means a cell, or on a level a body's height.</summary>
        public float Snap { get; set; }

        /// <summary>Seconds of silence after which a connection is made anew.</summary>
        public float Timeout { get; set; } = 10;

        /// <summary>Fields for the protocol's <c>open_world</c>, such as "avoidance" or "lease".</summary>
        public Dictionary<string, object> WorldOptions { get; private set; } = new Dictionary<string, object>();

        /// <summary>The token of the copy that holds the client's edits.</summary>
        internal string Copy { get; private set; }

        internal bool IsShared => !string.IsNullOrEmpty(Share);

        internal static string NewToken() => Guid.NewGuid().ToString("N");

        internal Settings CheckedCopy()
        {
            if (ServerCommand == null) ParseAddress();
            Require(ServerCommand?.Length != 0, "a server's command needs a program");
            Require(Encoding.UTF8.GetByteCount(Password ?? "") <= 255, "a password has at most 255 bytes");
            Require(Encoding.UTF8.GetByteCount(Share ?? "") <= 64, "a shared copy's name has at most 64 bytes");
            Require(TickRate >= 2 && TickRate <= 1000, "the tick rate must be from 2 to 1,000");
            Require(Snap >= 0, "snap must not be negative");
            Require(Timeout > 0, "the timeout must be positive");
            new Message().Write(WorldOptions); // It throws now for what could not be sent later.
            var copy = (Settings)MemberwiseClone();
            copy.WorldOptions = new Dictionary<string, object>(WorldOptions);
            copy.ServerCommand = (string[])ServerCommand?.Clone();
            if (ServerCommand != null) copy.Address = null; // until that server is ready
            copy.Copy = IsShared ? Share : NewToken();
            return copy;
        }

        internal Uri ParseAddress()
        {
            bool isValid = Uri.TryCreate(Address, UriKind.Absolute, out Uri uri) && uri.Scheme == "tcp" && uri.Port > 0;
            Require(isValid, $"the address must be tcp://HOST:PORT, not \"{Address}\"");
            return uri;
        }

        internal void WriteMap(Message message, string copy)
        {
            message.Key("copy").Text(copy);
            if (!string.IsNullOrEmpty(Map)) message.Key("map").Text(Map);
        }

        /// <summary>The <c>snap</c> of a request: null leaves it to the server.</summary>
        internal double? SentSnap => Snap > 0 ? Snap : (double?)null;

        static void Require(bool holds, string otherwise)
        {
            if (!holds) throw new ArgumentException(otherwise);
        }
    }
}
