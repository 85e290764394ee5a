using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Navcore
{
    /// <summary>A query or an edit that <see cref="Protocol"/> has built, for <see cref="Map.Ask"/>.</summary>
    public sealed class MapCall
    {
        internal readonly bool IsQuery;
        internal readonly Action<Message, Axes> Write;

        internal MapCall(bool isQuery, Action<Message, Axes> write) => (IsQuery, Write) = (isQuery, write);
    }

    /// <summary>
    /// Queries and edits in the scene's axes, answered in order. A null profile is the map's first,
    /// and a radius is in metres. A refusal fails the task with a <see cref="NavcoreException"/>.
    /// </summary>
    public sealed partial class Map
    {
        readonly Client client;
        readonly Axes axes;
        readonly string copy;

        internal Map(Client client, string copy) => (this.client, this.copy, axes) = (client, copy, client.Axes);

        /// <summary>Whether it is a 3D level, where a point's y picks the storey. False until connected.</summary>
        public bool IsLevel => !client.Hello.IsNil && About()["is_level"].AsBool();

        /// <summary>Whether a point's y may pick a storey, since it is a level or has been given structures.</summary>
        internal bool HasStoreys => client.SentMeshes.Count > 0 || IsLevel || !client.Hello.IsNil && About()["has_structures"].AsBool();

        double? Snap => client.Settings.SentSnap;

        /// <summary>Sends any query or edit that <see cref="Protocol"/> builds. The reply is in the server's axes.</summary>
        public Task<Value> Ask(MapCall call) => Send(call, reply => reply.Copy());

        /// <summary>A level's doors, by name.</summary>
        public Task<Dictionary<string, (Point Centre, Point Size)>> Doors() =>
            Send(Protocol.Doors(), reply =>
            {
                Point[] centres = axes.ReadDoubles(reply["centres"]), sizes = Axes.Unshifted.ReadDoubles(reply["sizes"]);
                return Words(reply["names"]).ToDictionary(one => one.Word, one => (centres[one.Row], sizes[one.Row]));
            });

        /// <summary>The links that were baked into a level, by id.</summary>
        public Task<(string Kind, Point Start, Point End)[]> Links() =>
            Send(Protocol.Links(), reply =>
            {
                Point[] starts = axes.ReadDoubles(reply["starts"]), ends = axes.ReadDoubles(reply["ends"]);
                return Words(reply["kinds"]).Select(one => (one.Word, starts[one.Row], ends[one.Row])).ToArray();
            });

        /// <summary>A level's spawn points and items.</summary>
        public Task<(string Kind, Point Point)[]> Marks() =>
            Send(Protocol.Marks(), reply =>
                Words(reply["kinds"]).Zip(axes.ReadDoubles(reply["points"]), (one, point) => (one.Word, point)).ToArray());

        /// <summary>What a profile can use now, to draw: three corners for each triangle, and two ends for each link.</summary>
        public Task<(Point[] Corners, Point[] LinkEnds)> Walkable(string profile = null) =>
            Send(Protocol.Walkable(profile), reply => (axes.ReadSingles(reply["corners"]), axes.ReadSingles(reply["link_ends"])));

        /// <summary>The map's triangles as a .glb file, for a glTF importer.</summary>
        public Task<byte[]> Mesh() => Send(Protocol.Mesh(), reply => reply["glb"].AsBytes());

        /// <summary>Finds a path. With <c>partial</c>, it gets as near as it can to a goal that is out of reach.</summary>
        public Task<Route> Route(Point start, Point goal, string profile = null, float radius = 0, bool partial = false) =>
            Send(Protocol.Routes(start, goal, profile, radius: Sent(radius), partial: partial, snap: Snap),
                reply => Navcore.Route.ReadAll(reply, axes)[0]);

        /// <summary>Finds a path for each pair. One start or one goal serves every pair.</summary>
        public Task<Route[]> Routes(IReadOnlyList<Point> starts, IReadOnlyList<Point> goals,
            string profile = null, float radius = 0, bool partial = false) =>
            Send(Protocol.Routes(Sent(starts), Sent(goals), profile, radius: Sent(radius), partial: partial, snap: Snap),
                reply => Navcore.Route.ReadAll(reply, axes));

        /// <summary>The index of the goal that costs least to reach, or -1 if none can be, and the path to it.</summary>
        public Task<(int Goal, Route Route)> RouteToNearest(Point start, IReadOnlyList<Point> goals,
            string profile = null, float radius = 0) =>
            Send(Protocol.RouteToNearest(start, Sent(goals), profile, radius: Sent(radius), snap: Snap),
                reply => (reply["goal"].IsNil ? -1 : (int)reply["goal"].AsLong(), Navcore.Route.ReadAll(reply, axes)[0]));

        /// <summary>The scene's y of the ground, or NaN where there is none.</summary>
        public Task<float> HeightAt(Point point) =>
            Send(Protocol.HeightAt(point), reply => (float)reply["heights"].AsDoubles()[0] + axes.Origin.Y);

        /// <summary>The nearest walkable place, or null if there is none within that many metres.</summary>
        public Task<Point?> NearestWalkable(Point point, float distance, float radius = 0, string profile = null) =>
            Send(Protocol.NearestWalkable(point, distance, profile, Sent(radius)),
                reply => axes.ReadDoubles(reply["points"])[0] is var found && float.IsNaN(found.X) ? null : (Point?)found);

        /// <summary>Whether the straight line can be walked, and its last point that can.</summary>
        public Task<(bool IsClear, Point Last)> Raycast(Point start, Point end, string profile = null, float radius = 0) =>
            Send(Protocol.Raycast(start, end, profile, radius: Sent(radius), snap: Snap),
                reply => (reply["clear"].ByteAt(0) != 0, axes.ReadDoubles(reply["points"])[0]));

        /// <summary>Whether any path leads from the start to the goal.</summary>
        public Task<bool> Reachable(Point start, Point goal, string profile = null, float radius = 0) =>
            Send(Protocol.Reachable(start, goal, profile, radius: Sent(radius), snap: Snap), reply => reply["reachable"].ByteAt(0) != 0);

        /// <summary>Random points that can be reached from the start. The same seed gives the same ones.</summary>
        public Task<Point[]> RandomPoints(Point start, int count, float? within = null, int seed = 0,
            string profile = null, float radius = 0) =>
            Send(Protocol.RandomPoints(start, count, seed, profile, within: within, radius: Sent(radius), snap: Snap),
                reply => axes.ReadDoubles(reply["points"]));

        /// <summary>Whether nothing is in the way. The heights are above the ground.</summary>
        public Task<bool> CanSee(Point observer, Point target, float eyeHeight = 1.7f, float targetHeight = 1.7f,
            float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Send(Protocol.LineOfSight(observer, target, eyeHeight, targetHeight, maxDistance, curvature, snap: Snap),
                reply => reply["visible"].ByteAt(0) != 0);

        /// <summary>Whether each observer can see its target. One observer or one target serves every pair.</summary>
        public Task<bool[]> LineOfSight(IReadOnlyList<Point> observers, IReadOnlyList<Point> targets, float eyeHeight = 1.7f,
            float targetHeight = 1.7f, float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Send(Protocol.LineOfSight(Sent(observers), Sent(targets), eyeHeight, targetHeight, maxDistance, curvature, snap: Snap),
                reply => Array.ConvertAll(reply["visible"].AsBytes(), seen => seen != 0));

        /// <summary>How many of the observers see each cell, row by row from the map's north-west.</summary>
        public Task<int[]> Viewshed(IReadOnlyList<Point> observers, float eyeHeight = 1.7f, float targetHeight = 1.7f,
            float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Send(Protocol.Viewshed(Sent(observers), eyeHeight, targetHeight, maxDistance, curvature, snap: Snap),
                reply => reply["counts"].AsInts());

        /// <summary>The ground as a Unity terrain takes it. It is resampled off the caller's thread.</summary>
        public async Task<Heightmap> Heightmap()
        {
            Task<(float[], Value)> asked = Send(Protocol.Heights(), reply => (reply["heights"].AsFloats(), About()));
            await Task.WhenAny(asked).ConfigureAwait(false); // The map's kind is known once it has answered.
            if (asked.IsFaulted && IsLevel)
                throw new InvalidOperationException(
                    "this map is a level, so it has no terrain; use your own scene, or import what `navcore export mesh` writes");
            if (axes.HalfTurn) throw new InvalidOperationException("a Unity terrain cannot be turned; switch Half Turn off");
            var (heights, about) = await asked.ConfigureAwait(false);
            int columns = (int)about["shape"][1].AsLong();
            return await Task.Run(() => new Heightmap(heights, columns, about["cell_size"].AsDouble(), axes.Origin))
                .ConfigureAwait(false);
        }

        /// <summary>Closes an area to paths and agents.</summary>
        public Task Block(Shape area) => Ask(Protocol.Block(shape: area));

        public Task Unblock(Shape area) => Ask(Protocol.Unblock(shape: area));

        /// <summary>Closes the cells that are true in a mask, row by row from the map's north-west.</summary>
        public Task Block(bool[] mask) => Ask(Protocol.Block(mask: mask));

        public Task Unblock(bool[] mask) => Ask(Protocol.Unblock(mask: mask));

        public Task ShutDoor(string name) => Ask(Protocol.ShutDoor(name));

        public Task OpenDoor(string name) => Ask(Protocol.OpenDoor(name));

        /// <summary>Makes an area cost that many times what it was baked to, for these profiles or else all.</summary>
        public Task ScaleCost(Shape area, float factor, IReadOnlyList<string> profiles = null) =>
            Ask(Protocol.ScaleCost(factor, shape: area, profiles: profiles));

        public Task ScaleCost(bool[] mask, float factor, IReadOnlyList<string> profiles = null) =>
            Ask(Protocol.ScaleCost(factor, mask: mask, profiles: profiles));

        /// <summary>Adds an off-mesh link, whose cost is in the profile's unit, and gives its id.</summary>
        /// <param name="capacity">How many agents may be on it at once. The others queue.</param>
        /// <param name="manual">Whether a crossing lasts until <see cref="Agent.FinishLink"/>.</param>
        public Task<long> AddLink(Point start, Point end, float cost, bool twoWay = true,
            IReadOnlyList<string> profiles = null, int? capacity = null, bool manual = false) =>
            Send(Protocol.AddLink(start, end, cost, capacity, manual, twoWay, profiles, Snap), reply => reply["link"].AsLong());

        public Task RemoveLink(long link) => Ask(Protocol.RemoveLink(link));

        /// <summary>What the reply to <c>hello</c> says of this map.</summary>
        Value About()
        {
            Value maps = client.Hello["maps"];
            for (int index = 0; index < maps.Count; index++)
                if (maps[index]["name"].Is(client.Settings.Map ?? "")) return maps[index];
            return maps[0];
        }

        static IEnumerable<(string Word, int Row)> Words(Value array)
        {
            Value item = default;
            for (int row = 0; row < array.Count; row++)
                yield return ((item = row == 0 ? array[0] : item.Next).AsString(), row);
        }

        // A radius of 0 is left out, for the map's default.
        static double? Sent(float radius) => radius != 0 ? radius : (double?)null;

        static Column<Point> Sent(IReadOnlyList<Point> points) => new Column<Point>(points);

        Task<T> Send<T>(MapCall call, Func<Value, T> read) => client.Await(onReply => Post(call, onReply), read);

        void Post(MapCall call, Action<Value> onReply) =>
            client.Send(call.IsQuery, message =>
            {
                client.Settings.WriteMap(message, copy);
                call.Write(message, axes);
            }, onReply);
    }
}
