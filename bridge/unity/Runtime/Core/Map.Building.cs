using System;
using System.Threading.Tasks;

namespace Navcore
{
    // Structures, heights and copies.
    public sealed partial class Map
    {
        /// <summary>It has none of the earlier edits: it was reset, or the server has a new copy.</summary>
        internal event Action Emptied;

        /// <summary>Places a mesh, turned by Unity's yaw in degrees, and gives the structure's id.</summary>
        public Task<long> AddStructure(StructureMesh mesh, Point at, float yaw = 0) =>
            client.Await(onReply => Place(mesh, at, yaw, onReply), reply => reply["structure"].AsLong());

        public Task RemoveStructure(long structure) => Ask(Protocol.RemoveStructure(structure));

        /// <summary>
        /// Sets the scene's y of a block of cells, by [row, column] from the one given. Rows count from
        /// the map's north, and NaN digs a hole.
        /// </summary>
        public Task SetHeights(float[,] patch, int row = 0, int column = 0)
        {
            var (heights, index) = (new float[patch.Length], 0);
            foreach (float y in patch) heights[index++] = y - axes.Origin.Y;
            return Ask(Protocol.SetHeights(heights, patch.GetLength(1), row, column));
        }

        /// <summary>Sets each cell whose centre lies between two corners to the y that a function gives for its x and z.</summary>
        public async Task SetHeights(Point corner, Point opposite, Func<float, float, float> heightAt)
        {
            if (client.Hello.IsNil) await Ask(Protocol.Revision()); // The grid is known once the server has answered.
            if (IsLevel) throw new InvalidOperationException("this map is a level, so it has no heights");
            Value about = About();
            double size = about["cell_size"].AsDouble();
            int rows = (int)about["shape"][0].AsLong(), columns = (int)about["shape"][1].AsLong();
            var (one, other) = (axes.OnMap(corner), axes.OnMap(opposite));
            var (west, east) = CellsBetween(one.East / size, other.East / size, columns);
            var (south, north) = CellsBetween(one.North / size, other.North / size, rows);
            if (west > east || south > north) return;
            var patch = new float[north - south + 1, east - west + 1];
            for (int row = 0; row <= north - south; row++)
            for (int column = 0; column <= east - west; column++)
            {
                Point centre = axes.InScene((float)((west + column) * size), (float)((north - row) * size), 0);
                patch[row, column] = heightAt(centre.X, centre.Z);
            }
            await SetHeights(patch, rows - 1 - north, west);
        }

        /// <summary>Undoes every edit. The client's <see cref="Structures"/> then add themselves again.</summary>
        public Task Reset() =>
            Send(Protocol.Reset(), reply =>
            {
                NoteEmptied();
                return reply.IsNil;
            });

        /// <summary>Another map with these edits, on which to try further ones. Close it when done.</summary>
        public Task<Map> Copy()
        {
            var twin = new Map(client, Settings.NewToken());
            return client.Ask(isQuery: true, message => Protocol.OpenCopy(message, twin.copy, source: copy), reply => twin);
        }

        /// <summary>Frees a map that <see cref="Copy"/> gave.</summary>
        public Task Close() =>
            this != client.Map
                ? client.Ask(isQuery: true, message => Protocol.CloseCopy(message, copy), reply => reply.IsNil)
                : throw new InvalidOperationException("a client's own map closes with the client");

        internal void NoteEmptied() => Emptied?.Invoke();

        /// <summary>Sends <c>add_structure</c>. The triangles go only to a server that lacks them.</summary>
        internal void Place(StructureMesh mesh, Point at, float yaw, Action<Value> onReply)
        {
            // A half turn of the map is a turn of the mesh, so its triangles are the same in any axes.
            MapCall named = Protocol.AddStructure(mesh.Digest, at: at, angle: Axes.Angle(axes.HalfTurn ? yaw + 180 : yaw));
            var whole = new MapCall(isQuery: false, (message, _) =>
            {
                named.Write(message, axes);
                mesh.Write(message);
            });
            if (client.SentMeshes.Add(mesh.Digest)) Post(whole, onReply);
            else
                Post(named, reply =>
                {
                    if (!reply.IsNil && reply["status"].Is("no_mesh")) Post(whole, onReply);
                    else onReply(reply);
                });
        }

        /// <summary>Removes a structure if that run of the server has it. On another, the id may be another's.</summary>
        internal void Withdraw(long structure, string server) =>
            Post(new MapCall(isQuery: false, (message, _) =>
                Protocol.RemoveStructure(structure).Write(message.Key("server").Text(server), axes)), onReply: null);

        static (int First, int Last) CellsBetween(double one, double other, int count) => (
            (int)Math.Ceiling(Math.Clamp(Math.Min(one, other), 0, count)),
            (int)Math.Floor(Math.Clamp(Math.Max(one, other), -1, count - 1)));
    }
}
