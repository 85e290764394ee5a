using System;
using System.Collections.Generic;
using System.Security.Cryptography;

namespace Navcore
{
    /// <summary>A structure's triangles, packed once for any number of placings.</summary>
    public sealed partial class StructureMesh
    {
        readonly byte[] vertices, triangles;

        /// <summary>Takes them as a Unity mesh has them: three indices for each, clockwise from the front.</summary>
        public StructureMesh(IReadOnlyList<Point> vertices, IReadOnlyList<int> triangles)
        {
            if (triangles.Count % 3 != 0) throw new ArgumentException("each triangle takes three indices");
            Message corners = new Message(), indices = new Message();
            foreach (Point vertex in vertices) Axes.Unshifted.Pack(corners, vertex + default(Point)); // The sum makes -0 into 0.
            for (int index = triangles.Count - 1; index >= 0; index--) indices.Pack((long)triangles[index]); // The server's go anticlockwise.
            (this.vertices, this.triangles) = (BytesOf(corners), BytesOf(indices));
            using var hasher = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
            hasher.AppendData(this.vertices);
            hasher.AppendData(this.triangles);
            Digest = BitConverter.ToString(hasher.GetHashAndReset()).Replace("-", "").ToLowerInvariant();
        }

        /// <summary>The name by which the server knows it.</summary>
        internal string Digest { get; }

        internal bool IsEmpty => triangles.Length == 0;

        internal void Write(Message message)
        {
            message.Key("vertices").Write(vertices);
            message.Key("triangles").Write(triangles);
        }

        static byte[] BytesOf(Message packed) => packed.Bytes.Data.AsSpan(0, packed.Bytes.Length).ToArray();
    }
}
