using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>A building, bridge or wall that the client's <see cref="Structures"/> keep on the map.</summary>
    public sealed class Structure
    {
        StructureMesh mesh;
        Point position;
        float yaw;

        public Structure(StructureMesh mesh, Point position, float yaw = 0) => (Mesh, Position, Yaw) = (mesh, position, yaw);

        /// <summary>The server would not place it. It is tried again when it changes.</summary>
        public event Action<NavcoreException> Refused;

        /// <summary>Like the position and the yaw, it may be set each frame.</summary>
        public StructureMesh Mesh { get => mesh; set => Change(ref mesh, value ?? throw new ArgumentNullException(nameof(value))); }

        public Point Position { get => position; set => Change(ref position, value); }

        /// <summary>Unity's yaw, in degrees.</summary>
        public float Yaw { get => yaw; set => Change(ref yaw, value); }

        /// <summary>Whether the server has it, though perhaps not yet where it is now.</summary>
        public bool IsOnMap => Placed != null;

        public bool IsRemoved { get; private set; }

        internal Structures Owner;

        /// <summary>Its id, and the run of the server that gave it.</summary>
        internal (long Id, string Server)? Placed;

        internal bool IsDue;

        public void Remove()
        {
            if (!IsRemoved) Owner?.Note(this);
            IsRemoved = true;
        }

        internal void Refuse(NavcoreException error) => Refused?.Invoke(error);

        void Change<T>(ref T field, T value)
        {
            if (EqualityComparer<T>.Default.Equals(field, value)) return;
            field = value;
            Owner?.Note(this);
        }
    }
}
