using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Navcore
{
    /// <summary>
    /// Queries and edits in the scene's axes, answered in order. A null profile is the map's first,
    /// and a radius is in metres. A refusal fails the task with a <see cref="NavcoreException"/>.
    /// </summary>
    public sealed class Map
    {
        readonly Client client;
        readonly Axes axes;

        internal Map(Client client) => (this.client, axes) = (client, client.Axes);

        /// <summary>Whether it is a 3D level, where a point's y picks the storey. False until connected.</summary>
        public bool IsLevel => !client.Hello.IsNil && About()["is_level"].AsBool();

        /// <summary>A level's doors, by name.</summary>
        public Task<Dictionary<string, (Point Centre, Point Size)>> Doors() =>
            Query("doors", _ => { }, reply =>
            {
                Point[] centres = axes.ReadDoubles(reply["centres"]), sizes = Axes.Unshifted.ReadDoubles(reply["sizes"]);
                return Words(reply["names"]).ToDictionary(one => one.Word, one => (centres[one.Row], sizes[one.Row]));
            });

        /// <summary>A level's own links, by id.</summary>
        public Task<(string Kind, Point Start, Point End)[]> Links() =>
            Query("links", _ => { }, reply =>
            {
                Point[] starts = axes.ReadDoubles(reply["starts"]), ends = axes.ReadDoubles(reply["ends"]);
                return Words(reply["kinds"]).Select(one => (one.Word, starts[one.Row], ends[one.Row])).ToArray();
            });

        /// <summary>A level's spawn points and items.</summary>
        public Task<(string Kind, Point Point)[]> Marks() =>
            Query("marks", _ => { }, reply =>
                Words(reply["kinds"]).Zip(axes.ReadDoubles(reply["points"]), (one, point) => (one.Word, point)).ToArray());

        /// <summary>The map's triangles as a .glb file, for a glTF importer.</summary>
        public Task<byte[]> Mesh() => Query("mesh", _ => { }, reply => reply["glb"].AsBytes());

        public Task<Route> Route(Point start, Point goal, string profile = null, float radius = 0, bool partial = false) =>
            Query("routes", message =>
            {
                WritePairs(message, new[] { start }, "goals", new[] { goal });
                WriteWalker(message.Key("partial").Flag(partial), profile, radius);
            }, reply => Navcore.Route.ReadAll(reply, axes)[0]);

        /// <summary>One start or one goal serves every pair.</summary>
        public Task<Route[]> Routes(IReadOnlyList<Point> starts, IReadOnlyList<Point> goals,
            string profile = null, float radius = 0, bool partial = false) =>
            Query("routes", message =>
            {
                WritePairs(message, starts, "goals", goals);
                WriteWalker(message.Key("partial").Flag(partial), profile, radius);
            }, reply => Navcore.Route.ReadAll(reply, axes));

        /// <summary>The goal's index is -1 if none can be reached.</summary>
        public Task<(int Goal, Route Route)> RouteToNearest(Point start, IReadOnlyList<Point> goals,
            string profile = null, float radius = 0) =>
            Query("route_to_nearest", message =>
            {
                axes.Write(message.Key("start"), start);
                axes.Write(message.Key("goals"), goals);
                WriteWalker(message, profile, radius);
            }, reply => (reply["goal"].IsNil ? -1 : (int)reply["goal"].AsLong(), Navcore.Route.ReadAll(reply, axes)[0]));

        /// <summary>The scene's y of the ground, or NaN where there is none.</summary>
        public Task<float> HeightAt(Point point) =>
            Query("height_at", message => axes.Write(message.Key("points"), point),
                reply => (float)reply["heights"].AsDoubles()[0] + axes.Origin.Y);

        /// <summary>Null if there is no ground within that distance.</summary>
        public Task<Point?> NearestWalkable(Point point, float distance, float radius = 0, string profile = null) =>
            Query("nearest_walkable", message =>
            {
                axes.Write(message.Key("distance").Number(distance).Key("points"), point);
                if (radius != 0) message.Key("radius").Number(radius);
                if (!string.IsNullOrEmpty(profile)) message.Key("profile").Text(profile);
            }, reply => axes.ReadDoubles(reply["points"])[0] is var found && float.IsNaN(found.X) ? null : (Point?)found);

        /// <summary>Whether the straight line can be walked, and its last point that can.</summary>
        public Task<(bool IsClear, Point Last)> Raycast(Point start, Point end, string profile = null, float radius = 0) =>
            Query("raycast", message =>
            {
                WritePairs(message, new[] { start }, "ends", new[] { end });
                WriteWalker(message, profile, radius);
            }, reply => (reply["clear"].AsBytes()[0] != 0, axes.ReadDoubles(reply["points"])[0]));

        public Task<bool> Reachable(Point start, Point goal, string profile = null, float radius = 0) =>
            Query("reachable", message =>
            {
                WritePairs(message, new[] { start }, "goals", new[] { goal });
                WriteWalker(message, profile, radius);
            }, reply => reply["reachable"].AsBytes()[0] != 0);

        /// <summary>Points that can be reached from the start. The same seed gives the same ones.</summary>
        public Task<Point[]> RandomPoints(Point start, int count, float? within = null, int seed = 0,
            string profile = null, float radius = 0) =>
            Query("random_points", message =>
            {
                axes.Write(message.Key("count").Integer(count).Key("seed").Integer(seed).Key("start"), start);
                if (within.HasValue) message.Key("within").Number(within.Value);
                WriteWalker(message, profile, radius);
            }, reply => axes.ReadDoubles(reply["points"]));

        /// <summary>Whether no terrain is in the way. A point's y is ignored, and heights are above the ground.</summary>
        public Task<bool> CanSee(Point observer, Point target, float eyeHeight = 1.7f, float targetHeight = 1.7f,
            float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Query("line_of_sight", message =>
            {
                WriteGaze(message, new[] { observer }, eyeHeight, targetHeight, maxDistance, curvature);
                axes.Write(message.Key("targets"), target);
            }, reply => reply["visible"].ByteAt(0) != 0);

        /// <summary>The same for each pair. One observer or one target serves them all.</summary>
        public Task<bool[]> LineOfSight(IReadOnlyList<Point> observers, IReadOnlyList<Point> targets, float eyeHeight = 1.7f,
            float targetHeight = 1.7f, float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Query("line_of_sight", message =>
            {
                WriteGaze(message, observers, eyeHeight, targetHeight, maxDistance, curvature);
                axes.Write(message.Key("targets"), targets);
            }, reply => Array.ConvertAll(reply["visible"].AsBytes(), seen => seen != 0));

        /// <summary>How many of the observers see each cell, row by row from the map's north-west.</summary>
        public Task<int[]> Viewshed(IReadOnlyList<Point> observers, float eyeHeight = 1.7f, float targetHeight = 1.7f,
            float maxDistance = float.PositiveInfinity, bool curvature = true) =>
            Query("viewshed", message => WriteGaze(message, observers, eyeHeight, targetHeight, maxDistance, curvature),
                reply => reply["counts"].AsInts());

        /// <summary>The ground as a Unity terrain takes it. It is resampled off the caller's thread.</summary>
        public async Task<Heightmap> Heightmap()
        {
            Task<(float[], Value)> asked = Query("heights", _ => { }, reply => (reply["heights"].AsFloats(), About()));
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

        public Task Block(Shape area) => Edit("block", message => area.Write(message, axes));

        public Task Unblock(Shape area) => Edit("unblock", message => area.Write(message, axes));

        /// <summary>A mask has a value for each cell, in the order of a viewshed.</summary>
        public Task Block(bool[] mask) => Edit("block", message => WriteMask(message, mask));

        public Task Unblock(bool[] mask) => Edit("unblock", message => WriteMask(message, mask));

        public Task ShutDoor(string name) => Edit("shut_door", message => message.Key("door").Text(name));

        public Task OpenDoor(string name) => Edit("open_door", message => message.Key("door").Text(name));

        /// <summary>The factor is of the baked cost. With no profiles it holds for all.</summary>
        public Task ScaleCost(Shape area, float factor, IReadOnlyList<string> profiles = null) =>
            Edit("scale_cost", message =>
            {
                if (profiles != null) message.Key("profiles").Write(profiles);
                area.Write(message.Key("factor").Number(factor), axes);
            });

        public Task ScaleCost(bool[] mask, float factor, IReadOnlyList<string> profiles = null) =>
            Edit("scale_cost", message =>
            {
                if (profiles != null) message.Key("profiles").Write(profiles);
                WriteMask(message.Key("factor").Number(factor), mask);
            });

        /// <summary>Gives the link's id.</summary>
        public Task<long> AddLink(Point start, Point end, float cost, bool twoWay = true,
            IReadOnlyList<string> profiles = null) =>
            Ask("add_link", isQuery: false, message =>
            {
                axes.Write(message.Key("start"), start);
                axes.Write(message.Key("end"), end);
                client.Settings.WriteSnap(message.Key("cost").Number(cost).Key("two_way").Flag(twoWay));
                if (profiles != null) message.Key("profiles").Write(profiles);
            }, reply => reply["link"].AsLong());

        public Task RemoveLink(long link) => Edit("remove_link", message => message.Key("link").Integer(link));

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

        void WritePairs(Message message, IReadOnlyList<Point> starts, string key, IReadOnlyList<Point> ends)
        {
            axes.Write(message.Key("starts"), starts);
            axes.Write(message.Key(key), ends);
        }

        void WriteWalker(Message message, string profile, float radius)
        {
            if (!string.IsNullOrEmpty(profile)) message.Key("profile").Text(profile);
            if (radius != 0) message.Key("radius").Number(radius);
            client.Settings.WriteSnap(message);
        }

        void WriteGaze(Message message, IReadOnlyList<Point> observers, double eye, double target, double range, bool curvature)
        {
            axes.Write(message.Key("observers"), observers);
            message.Key("eye_height").Write(new[] { eye });
            message.Key("target_height").Write(new[] { target });
            message.Key("max_distance").Write(new[] { range });
            client.Settings.WriteSnap(message.Key("curvature").Flag(curvature));
        }

        static void WriteMask(Message message, bool[] mask) =>
            message.Key("mask").Write(Array.ConvertAll(mask, isIn => (byte)(isIn ? 1 : 0)));

        Task<T> Query<T>(string op, Action<Message> write, Func<Value, T> read) => Ask(op, isQuery: true, write, read);

        Task Edit(string op, Action<Message> write) => Ask(op, isQuery: false, write, _ => true);

        Task<T> Ask<T>(string op, bool isQuery, Action<Message> write, Func<Value, T> read) =>
            client.Ask(op, isQuery, message =>
            {
                client.Settings.WriteMap(message);
                write(message);
            }, read);
    }
}
