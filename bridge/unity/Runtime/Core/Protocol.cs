// Generated from navcore/schema by `python -m navcore_bridge.generate`; do not edit.
using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>The commands of a tick.</summary>
    internal enum Op { Spawn, Configure, Remove, Stop, SetGoals, Follow, Flee, Drive, Place, FinishLinks, AddObstacle, MoveObstacles, RemoveObstacle }

    /// <summary>
    /// Builds each request of the protocol from values in the scene's axes. A null argument is
    /// left out, so that its default applies. Send a map's request with <see cref="Map.Ask"/>.
    /// </summary>
    public static class Protocol
    {
        internal const int Version = 1;

        /// <summary>Checks the protocol's version, and describes the server's maps and limits.</summary>
        internal static Message Hello(Message message, long version)
        {
            message.Key("op").Text("hello");
            message.Key("version").Integer(version);
            return message;
        }

        /// <summary>The server's statistics.</summary>
        internal static Message Stats(Message message)
        {
            message.Key("op").Text("stats");
            return message;
        }

        /// <summary>Makes a copy of the maps to edit, unless there is one with that token.</summary>
        internal static Message OpenCopy(Message message, string copy, double? lease = null, string source = null)
        {
            message.Key("op").Text("open_copy");
            message.Key("copy").Text(copy);
            if (lease is { } givenLease) message.Key("lease").Number(givenLease);
            if (source is { Length: > 0 } givenSource) message.Key("source").Text(givenSource);
            return message;
        }

        /// <summary>Lets go of a copy, which is freed as soon as no connection or world uses it.</summary>
        internal static Message CloseCopy(Message message, string copy)
        {
            message.Key("op").Text("close_copy");
            message.Key("copy").Text(copy);
            return message;
        }

        /// <summary>Lets the server forget its last reply to the request's `client`.</summary>
        internal static Message Goodbye(Message message)
        {
            message.Key("op").Text("goodbye");
            return message;
        }

        /// <summary>The elevation of each cell, with NaN for a hole.</summary>
        public static MapCall Heights(Column<long>? window = null, long? edition = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("heights");
            if (window is { } givenWindow) message.Key("window").Packed(givenWindow);
            if (edition is { } givenEdition) message.Key("edition").Integer(givenEdition);
        });

        /// <summary>The terrain's and the structures' triangles as a glTF mesh, with axes east, up, south.</summary>
        public static MapCall Mesh(IReadOnlyList<string> parts = null, Column<long>? window = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("mesh");
            if (parts is { } givenParts) message.Key("parts").Write(givenParts);
            if (window is { } givenWindow) message.Key("window").Packed(givenWindow);
        });

        /// <summary>The centre of each cell, or of each of a level's polygons.</summary>
        public static MapCall Nodes() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("nodes");
        });

        /// <summary>A level's polygons as triangles, each with its node.</summary>
        public static MapCall Floors() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("floors");
        });

        /// <summary>The ground and the links that a profile can use now, to draw. Large terrain is coarsened.</summary>
        public static MapCall Walkable(string profile = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("walkable");
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
        });

        /// <summary>The links that were baked into a level, in the order of their ids.</summary>
        public static MapCall Links() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("links");
        });

        /// <summary>A level's doors, each as a name and a box.</summary>
        public static MapCall Doors() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("doors");
        });

        /// <summary>A level's spawn points and items, each as a class name and a point.</summary>
        public static MapCall Marks() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("marks");
        });

        /// <summary>A number that rises with each edit that changes the map.</summary>
        public static MapCall Revision() => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("revision");
        });

        /// <summary>Converts points from the source's CRS, or another, to local metres.</summary>
        public static MapCall ToLocal(Column<Point> points, string crs = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("to_local");
            axes.Write(message.Key("points"), points);
            if (crs is { Length: > 0 } givenCrs) message.Key("crs").Write(givenCrs);
        });

        /// <summary>Converts points from local metres to the source's CRS.</summary>
        public static MapCall ToSource(Column<Point> points) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("to_source");
            axes.Write(message.Key("points"), points);
        });

        /// <summary>Finds a path for each pair of a start and a goal.</summary>
        public static MapCall Routes(Column<Point> starts, Column<Point> goals, string profile = null, string planner = null, bool? smooth = null, long? threads = null, double? radius = null, double? maxExcess = null, string model = null, bool? partial = null, long? budget = null, double? snap = null, Column<Point>? via = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("routes");
            axes.Write(message.Key("starts"), starts);
            axes.Write(message.Key("goals"), goals);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (planner is { Length: > 0 } givenPlanner) message.Key("planner").Text(givenPlanner);
            if (smooth is { } givenSmooth) message.Key("smooth").Flag(givenSmooth);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (maxExcess is { } givenMaxExcess) message.Key("max_excess").Number(givenMaxExcess);
            if (model is { Length: > 0 } givenModel) message.Key("model").Text(givenModel);
            if (partial is { } givenPartial) message.Key("partial").Flag(givenPartial);
            if (budget is { } givenBudget) message.Key("budget").Integer(givenBudget);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
            if (via is { } givenVia) axes.Write(message.Key("via"), givenVia);
        });

        /// <summary>Finds the goal that costs least to reach, and the path to it.</summary>
        public static MapCall RouteToNearest(Column<Point> start, Column<Point> goals, string profile = null, string planner = null, bool? smooth = null, double? radius = null, double? maxExcess = null, string model = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("route_to_nearest");
            axes.Write(message.Key("start"), start);
            axes.Write(message.Key("goals"), goals);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (planner is { Length: > 0 } givenPlanner) message.Key("planner").Text(givenPlanner);
            if (smooth is { } givenSmooth) message.Key("smooth").Flag(givenSmooth);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (maxExcess is { } givenMaxExcess) message.Key("max_excess").Number(givenMaxExcess);
            if (model is { Length: > 0 } givenModel) message.Key("model").Text(givenModel);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>The least cost of each node from, or to, any of the points.</summary>
        public static MapCall NodeCosts(Column<Point> points, string profile = null, string direction = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("node_costs");
            axes.Write(message.Key("points"), points);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (direction is { Length: > 0 } givenDirection) message.Key("direction").Text(givenDirection);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>The least cost of each cell from, or to, any of the points.</summary>
        public static MapCall CostField(Column<Point> points, string profile = null, string direction = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("cost_field");
            axes.Write(message.Key("points"), points);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (direction is { Length: > 0 } givenDirection) message.Key("direction").Text(givenDirection);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>For each point, the least cost of each cell from it, or to it.</summary>
        public static MapCall CostFields(Column<Point> points, string profile = null, string direction = null, bool? smooth = null, long? threads = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("cost_fields");
            axes.Write(message.Key("points"), points);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (direction is { Length: > 0 } givenDirection) message.Key("direction").Text(givenDirection);
            if (smooth is { } givenSmooth) message.Key("smooth").Flag(givenSmooth);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>For each goal, a model's estimate of the cost to it from each node.</summary>
        public static MapCall NodeHeuristics(Column<Point> goals, string profile = null, string model = null, long? threads = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("node_heuristics");
            axes.Write(message.Key("goals"), goals);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (model is { Length: > 0 } givenModel) message.Key("model").Text(givenModel);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>For each goal, a model's estimate of the cost to it from each cell.</summary>
        public static MapCall HeuristicMaps(Column<Point> goals, string profile = null, string model = null, long? threads = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("heuristic_maps");
            axes.Write(message.Key("goals"), goals);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (model is { Length: > 0 } givenModel) message.Key("model").Text(givenModel);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>The ground's elevation at each point, or NaN.</summary>
        public static MapCall HeightAt(Column<Point> points) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("height_at");
            axes.Write(message.Key("points"), points);
        });

        /// <summary>The nearest walkable place to each point, or NaN if none is within the distance.</summary>
        public static MapCall NearestWalkable(Column<Point> points, double distance, string profile = null, double? radius = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("nearest_walkable");
            axes.Write(message.Key("points"), points);
            message.Key("distance").Number(distance);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
        });

        /// <summary>Whether each straight line can be walked, and the last point on it that can.</summary>
        public static MapCall Raycast(Column<Point> starts, Column<Point> ends, string profile = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("raycast");
            axes.Write(message.Key("starts"), starts);
            axes.Write(message.Key("ends"), ends);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>Whether any path leads from each start to its goal.</summary>
        public static MapCall Reachable(Column<Point> starts, Column<Point> goals, string profile = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("reachable");
            axes.Write(message.Key("starts"), starts);
            axes.Write(message.Key("goals"), goals);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>Random points that can be reached from the start.</summary>
        public static MapCall RandomPoints(Column<Point> start, long count, long? seed = null, string profile = null, double? within = null, double? radius = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("random_points");
            axes.Write(message.Key("start"), start);
            message.Key("count").Integer(count);
            if (seed is { } givenSeed) message.Key("seed").Integer(givenSeed);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (within is { } givenWithin) message.Key("within").Number(givenWithin);
            if (radius is { } givenRadius) message.Key("radius").Number(givenRadius);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>Whether each observer sees its target past the terrain and the structures.</summary>
        public static MapCall LineOfSight(Column<Point> observers, Column<Point> targets, Column<double>? eyeHeight = null, Column<double>? targetHeight = null, Column<double>? maxDistance = null, bool? curvature = null, double? refraction = null, long? threads = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("line_of_sight");
            axes.Write(message.Key("observers"), observers);
            axes.Write(message.Key("targets"), targets);
            if (eyeHeight is { } givenEyeHeight) message.Key("eye_height").Packed(givenEyeHeight);
            if (targetHeight is { } givenTargetHeight) message.Key("target_height").Packed(givenTargetHeight);
            if (maxDistance is { } givenMaxDistance) message.Key("max_distance").Packed(givenMaxDistance);
            if (curvature is { } givenCurvature) message.Key("curvature").Flag(givenCurvature);
            if (refraction is { } givenRefraction) message.Key("refraction").Number(givenRefraction);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>How many of the observers see each cell.</summary>
        public static MapCall Viewshed(Column<Point> observers, Column<double>? eyeHeight = null, Column<double>? targetHeight = null, Column<double>? maxDistance = null, bool? curvature = null, double? refraction = null, long? threads = null, double? snap = null) => new MapCall(isQuery: true, (message, axes) =>
        {
            message.Key("op").Text("viewshed");
            axes.Write(message.Key("observers"), observers);
            if (eyeHeight is { } givenEyeHeight) message.Key("eye_height").Packed(givenEyeHeight);
            if (targetHeight is { } givenTargetHeight) message.Key("target_height").Packed(givenTargetHeight);
            if (maxDistance is { } givenMaxDistance) message.Key("max_distance").Packed(givenMaxDistance);
            if (curvature is { } givenCurvature) message.Key("curvature").Flag(givenCurvature);
            if (refraction is { } givenRefraction) message.Key("refraction").Number(givenRefraction);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>Closes an area to paths and agents.</summary>
        public static MapCall Block(Shape? shape = null, bool[] mask = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("block");
            if (mask is { } givenMask) message.Key("mask").Write(Array.ConvertAll(givenMask, Convert.ToByte));
            if (shape is { } givenShape) givenShape.Write(message, axes);
        });

        /// <summary>Opens a blocked area again.</summary>
        public static MapCall Unblock(Shape? shape = null, bool[] mask = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("unblock");
            if (mask is { } givenMask) message.Key("mask").Write(Array.ConvertAll(givenMask, Convert.ToByte));
            if (shape is { } givenShape) givenShape.Write(message, axes);
        });

        /// <summary>Shuts one of a level's doors.</summary>
        public static MapCall ShutDoor(string door) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("shut_door");
            message.Key("door").Text(door);
        });

        /// <summary>Opens one of a level's doors.</summary>
        public static MapCall OpenDoor(string door) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("open_door");
            message.Key("door").Text(door);
        });

        /// <summary>Makes an area cost a multiple of what it was baked to.</summary>
        public static MapCall ScaleCost(double factor, Shape? shape = null, bool[] mask = null, IReadOnlyList<string> profiles = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("scale_cost");
            if (mask is { } givenMask) message.Key("mask").Write(Array.ConvertAll(givenMask, Convert.ToByte));
            message.Key("factor").Number(factor);
            if (profiles is { } givenProfiles) message.Key("profiles").Write(givenProfiles);
            if (shape is { } givenShape) givenShape.Write(message, axes);
        });

        /// <summary>Joins two points with an off-mesh link, whose cost is in the profile's unit.</summary>
        public static MapCall AddLink(Column<Point> start, Column<Point> end, double cost, long? capacity = null, bool? manual = null, bool? twoWay = null, IReadOnlyList<string> profiles = null, double? snap = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("add_link");
            axes.Write(message.Key("start"), start);
            axes.Write(message.Key("end"), end);
            message.Key("cost").Number(cost);
            if (capacity is { } givenCapacity) message.Key("capacity").Integer(givenCapacity);
            if (manual is { } givenManual) message.Key("manual").Flag(givenManual);
            if (twoWay is { } givenTwoWay) message.Key("two_way").Flag(givenTwoWay);
            if (profiles is { } givenProfiles) message.Key("profiles").Write(givenProfiles);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
        });

        /// <summary>Removes a link that was added.</summary>
        public static MapCall RemoveLink(long link) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("remove_link");
            message.Key("link").Integer(link);
        });

        /// <summary>Places a mesh, such as a house or a bridge, whose floors can be walked.</summary>
        public static MapCall AddStructure(string digest = null, Column<Point>? vertices = null, Column<long>? triangles = null, Column<Point>? at = null, double? angle = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("add_structure");
            if (digest is { Length: > 0 } givenDigest) message.Key("digest").Text(givenDigest);
            if (vertices is { } givenVertices) axes.ForVelocities.Write(message.Key("vertices"), givenVertices);
            if (triangles is { } givenTriangles) message.Key("triangles").Packed(givenTriangles);
            if (at is { } givenAt) axes.Write(message.Key("at"), givenAt);
            if (angle is { } givenAngle) message.Key("angle").Number(givenAngle);
        });

        /// <summary>Removes a structure that was added.</summary>
        public static MapCall RemoveStructure(long structure) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("remove_structure");
            message.Key("structure").Integer(structure);
        });

        /// <summary>Sets the terrain's heights in a north-up block of cells. NaN digs a hole.</summary>
        public static MapCall SetHeights(float[] patch, long columns, long? row = null, long? col = null) => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("set_heights");
            message.Key("patch").Write(patch);
            message.Key("columns").Integer(columns);
            if (row is { } givenRow) message.Key("row").Integer(givenRow);
            if (col is { } givenCol) message.Key("col").Integer(givenCol);
        });

        /// <summary>Undoes every edit.</summary>
        public static MapCall Reset() => new MapCall(isQuery: false, (message, axes) =>
        {
            message.Key("op").Text("reset");
        });

        /// <summary>Opens a new world on a map, or restores a saved one.</summary>
        internal static Message OpenWorld(Message message, long? seed = null, long? threads = null, string avoidance = null, string planner = null, double? maxExcess = null, string model = null, double? arrivalDistance = null, long? searchBudget = null, bool? replan = null, object learning = null, object qTable = null, double? lease = null, object saved = null)
        {
            message.Key("op").Text("open_world");
            if (seed is { } givenSeed) message.Key("seed").Integer(givenSeed);
            if (threads is { } givenThreads) message.Key("threads").Integer(givenThreads);
            if (avoidance is { Length: > 0 } givenAvoidance) message.Key("avoidance").Text(givenAvoidance);
            if (planner is { Length: > 0 } givenPlanner) message.Key("planner").Text(givenPlanner);
            if (maxExcess is { } givenMaxExcess) message.Key("max_excess").Number(givenMaxExcess);
            if (model is { Length: > 0 } givenModel) message.Key("model").Text(givenModel);
            if (arrivalDistance is { } givenArrivalDistance) message.Key("arrival_distance").Number(givenArrivalDistance);
            if (searchBudget is { } givenSearchBudget) message.Key("search_budget").Integer(givenSearchBudget);
            if (replan is { } givenReplan) message.Key("replan").Flag(givenReplan);
            if (learning is { } givenLearning) message.Key("learning").Write(givenLearning);
            if (qTable is { } givenQTable) message.Key("q_table").Write(givenQTable);
            if (lease is { } givenLease) message.Key("lease").Number(givenLease);
            if (saved is { } givenSaved) message.Key("saved").Write(givenSaved);
            return message;
        }

        /// <summary>Applies commands in order, and then steps the world.</summary>
        internal static Message Tick(Message message, string world, object commands = null, double? dt = null, bool? single = null, long? roster = null, bool? remaining = null, bool? reasons = null, Column<long>? routes = null, object expect = null)
        {
            message.Key("op").Text("tick");
            message.Key("world").Text(world);
            if (commands is { } givenCommands) message.Key("commands").Write(givenCommands);
            if (dt is { } givenDt) message.Key("dt").Number(givenDt);
            if (single is { } givenSingle) message.Key("single").Flag(givenSingle);
            if (roster is { } givenRoster) message.Key("roster").Integer(givenRoster);
            if (remaining is { } givenRemaining) message.Key("remaining").Flag(givenRemaining);
            if (reasons is { } givenReasons) message.Key("reasons").Flag(givenReasons);
            if (routes is { } givenRoutes) message.Key("routes").Packed(givenRoutes);
            if (expect is { } givenExpect) message.Key("expect").Write(givenExpect);
            return message;
        }

        /// <summary>The frame of the last step, which is empty before the first. Either token will do.</summary>
        internal static Message Watch(Message message, string world, bool? single = null, long? roster = null)
        {
            message.Key("op").Text("watch");
            message.Key("world").Text(world);
            if (single is { } givenSingle) message.Key("single").Flag(givenSingle);
            if (roster is { } givenRoster) message.Key("roster").Integer(givenRoster);
            return message;
        }

        /// <summary>All that there is to draw of a world. Either token will do.</summary>
        internal static Message Observe(Message message, string world, Column<long>? routes = null)
        {
            message.Key("op").Text("observe");
            message.Key("world").Text(world);
            if (routes is { } givenRoutes) message.Key("routes").Packed(givenRoutes);
            return message;
        }

        /// <summary>The copy that a world is on. A watcher's token gets one that can only read.</summary>
        internal static Message FindCopy(Message message, string world)
        {
            message.Key("op").Text("find_copy");
            message.Key("world").Text(world);
            return message;
        }

        /// <summary>The world as a file, which `open_world` can restore.</summary>
        internal static Message SaveWorld(Message message, string world)
        {
            message.Key("op").Text("save_world");
            message.Key("world").Text(world);
            return message;
        }

        /// <summary>The world's Q-table as a file, as it has learnt it so far.</summary>
        internal static Message SaveQTable(Message message, string world)
        {
            message.Key("op").Text("save_q_table");
            message.Key("world").Text(world);
            return message;
        }

        /// <summary>Frees a world.</summary>
        internal static Message CloseWorld(Message message, string world)
        {
            message.Key("op").Text("close_world");
            message.Key("world").Text(world);
            return message;
        }

        /// <summary>Adds idle agents.</summary>
        internal static Message Spawn(Message message, Axes axes, Column<Point> positions, string profile = null, Column<double>? radius = null, Column<double>? speed = null, Column<double>? height = null, Column<double>? acceleration = null, Column<double>? priority = null, Column<double>? layers = null, Column<double>? mask = null, Column<double>? crowding = null, double? snap = null)
        {
            message.Key("op").Text("spawn");
            axes.Write(message.Key("positions"), positions);
            if (profile is { Length: > 0 } givenProfile) message.Key("profile").Text(givenProfile);
            if (radius is { } givenRadius) message.Key("radius").Packed(givenRadius);
            if (speed is { } givenSpeed) message.Key("speed").Packed(givenSpeed);
            if (height is { } givenHeight) message.Key("height").Packed(givenHeight);
            if (acceleration is { } givenAcceleration) message.Key("acceleration").Packed(givenAcceleration);
            if (priority is { } givenPriority) message.Key("priority").Packed(givenPriority);
            if (layers is { } givenLayers) message.Key("layers").Packed(givenLayers);
            if (mask is { } givenMask) message.Key("mask").Packed(givenMask);
            if (crowding is { } givenCrowding) message.Key("crowding").Packed(givenCrowding);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
            return message;
        }

        /// <summary>Changes agents' parameters.</summary>
        internal static Message Configure(Message message, Axes axes, Column<long> ids, Column<double>? radius = null, Column<double>? speed = null, Column<double>? height = null, Column<double>? acceleration = null, Column<double>? priority = null, Column<double>? layers = null, Column<double>? mask = null, Column<double>? crowding = null)
        {
            message.Key("op").Text("configure");
            message.Key("ids").Packed(ids);
            if (radius is { } givenRadius) message.Key("radius").Packed(givenRadius);
            if (speed is { } givenSpeed) message.Key("speed").Packed(givenSpeed);
            if (height is { } givenHeight) message.Key("height").Packed(givenHeight);
            if (acceleration is { } givenAcceleration) message.Key("acceleration").Packed(givenAcceleration);
            if (priority is { } givenPriority) message.Key("priority").Packed(givenPriority);
            if (layers is { } givenLayers) message.Key("layers").Packed(givenLayers);
            if (mask is { } givenMask) message.Key("mask").Packed(givenMask);
            if (crowding is { } givenCrowding) message.Key("crowding").Packed(givenCrowding);
            return message;
        }

        /// <summary>Removes agents.</summary>
        internal static Message Remove(Message message, Axes axes, Column<long> ids)
        {
            message.Key("op").Text("remove");
            message.Key("ids").Packed(ids);
            return message;
        }

        /// <summary>Makes agents idle where they are.</summary>
        internal static Message Stop(Message message, Axes axes, Column<long> ids)
        {
            message.Key("op").Text("stop");
            message.Key("ids").Packed(ids);
            return message;
        }

        /// <summary>Sends agents to goals.</summary>
        internal static Message SetGoals(Message message, Axes axes, Column<long> ids, Column<Point> goals, Column<double>? within = null, bool? partial = null, Column<Point>? via = null, bool? loop = null, bool? together = null, Column<double>? urgency = null, double? snap = null)
        {
            message.Key("op").Text("set_goals");
            message.Key("ids").Packed(ids);
            axes.Write(message.Key("goals"), goals);
            if (within is { } givenWithin) message.Key("within").Packed(givenWithin);
            if (partial is { } givenPartial) message.Key("partial").Flag(givenPartial);
            if (via is { } givenVia) axes.Write(message.Key("via"), givenVia);
            if (loop is { } givenLoop) message.Key("loop").Flag(givenLoop);
            if (together is { } givenTogether) message.Key("together").Flag(givenTogether);
            if (urgency is { } givenUrgency) message.Key("urgency").Packed(givenUrgency);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
            return message;
        }

        /// <summary>Has agents keep within a distance of other agents.</summary>
        internal static Message Follow(Message message, Axes axes, Column<long> ids, Column<long> others, Column<double>? distance = null)
        {
            message.Key("op").Text("follow");
            message.Key("ids").Packed(ids);
            message.Key("others").Packed(others);
            if (distance is { } givenDistance) message.Key("distance").Packed(givenDistance);
            return message;
        }

        /// <summary>Has agents run from other agents, whenever those are within a distance.</summary>
        internal static Message Flee(Message message, Axes axes, Column<long> ids, Column<long> others, Column<double>? distance = null)
        {
            message.Key("op").Text("flee");
            message.Key("ids").Packed(ids);
            message.Key("others").Packed(others);
            if (distance is { } givenDistance) message.Key("distance").Packed(givenDistance);
            return message;
        }

        /// <summary>Moves agents straight to points, or at velocities, with no avoidance.</summary>
        internal static Message Drive(Message message, Axes axes, Column<long> ids, Column<Point>? to = null, Column<Point>? velocity = null)
        {
            message.Key("op").Text("drive");
            message.Key("ids").Packed(ids);
            if (to is { } givenTo) axes.Write(message.Key("to"), givenTo);
            if (velocity is { } givenVelocity) axes.ForVelocities.Write(message.Key("velocity"), givenVelocity);
            return message;
        }

        /// <summary>Teleports agents. Their orders stand.</summary>
        internal static Message Place(Message message, Axes axes, Column<long> ids, Column<Point> positions, double? snap = null)
        {
            message.Key("op").Text("place");
            message.Key("ids").Packed(ids);
            axes.Write(message.Key("positions"), positions);
            if (snap is { } givenSnap) message.Key("snap").Number(givenSnap);
            return message;
        }

        /// <summary>Puts agents at the ends of the links that they are on.</summary>
        internal static Message FinishLinks(Message message, Axes axes, Column<long> ids)
        {
            message.Key("op").Text("finish_links");
            message.Key("ids").Packed(ids);
            return message;
        }

        /// <summary>Adds an obstacle for agents to steer round.</summary>
        internal static Message AddObstacle(Message message, Axes axes, Shape shape, long? layers = null)
        {
            message.Key("op").Text("add_obstacle");
            if (layers is { } givenLayers) message.Key("layers").Integer(givenLayers);
            shape.Write(message, axes);
            return message;
        }

        /// <summary>Moves obstacles sideways, and turns them.</summary>
        internal static Message MoveObstacles(Message message, Axes axes, Column<long> ids, Column<Point>? to = null, Column<Point>? velocity = null, Column<double>? angle = null)
        {
            message.Key("op").Text("move_obstacles");
            message.Key("ids").Packed(ids);
            if (to is { } givenTo) axes.Write(message.Key("to"), givenTo);
            if (velocity is { } givenVelocity) axes.ForVelocities.Write(message.Key("velocity"), givenVelocity);
            if (angle is { } givenAngle) message.Key("angle").Packed(givenAngle);
            return message;
        }

        /// <summary>Removes an obstacle.</summary>
        internal static Message RemoveObstacle(Message message, Axes axes, long obstacle)
        {
            message.Key("op").Text("remove_obstacle");
            message.Key("obstacle").Integer(obstacle);
            return message;
        }
    }

    public sealed partial class Agent
    {
        float radius = (float)(0);
        /// <summary>The radius of the agent's body. In m.</summary>
        public float Radius { get => radius; set => Configure(ref radius, value); }

        float speed = (float)(0);
        /// <summary>The agent's top speed on flat ground. In m/s.</summary>
        public float Speed { get => speed; set => Configure(ref speed, value); }

        float height = (float)(0);
        /// <summary>The height of the agent's body. In m.</summary>
        public float Height { get => height; set => Configure(ref height, value); }

        float acceleration = (float)(0);
        /// <summary>The agent's limit, by default from its speed and size. In m/s².</summary>
        public float Acceleration { get => acceleration; set => Configure(ref acceleration, value); }

        float priority = (float)(0);
        /// <summary>An agent never makes way for one of lower priority.</summary>
        public float Priority { get => priority; set => Configure(ref priority, value); }

        uint layers = (uint)(1);
        /// <summary>The avoidance layers that the agent is on.</summary>
        public uint Layers { get => layers; set => Configure(ref layers, value); }

        uint mask = (uint)(1);
        /// <summary>The layers whose agents and obstacles it avoids.</summary>
        public uint Mask { get => mask; set => Configure(ref mask, value); }

        float crowding = (float)(-1);
        /// <summary>How much it slows in a dense crowd. With 1 it does as people do.</summary>
        public float Crowding { get => crowding; set => Configure(ref crowding, value); }

        /// <summary>A bit for each parameter that is left out, as its value stands for the default.</summary>
        long UnsetParameters => (radius == 0 ? 1L : 0) | (SentSpeed == 0 ? 2L : 0) | (height == 0 ? 4L : 0) | (acceleration == 0 ? 8L : 0) | (crowding == -1 ? 16L : 0);

        /// <summary>Adds the parameters to a command. Its owners leave out the same ones.</summary>
        void WriteParameters(Message message, List<Member> owners)
        {
            if (radius != 0) message.Key("radius").Packed(new Column<double>(owners, one => ((Agent)one).radius));
            if (SentSpeed != 0) message.Key("speed").Packed(new Column<double>(owners, one => ((Agent)one).SentSpeed));
            if (height != 0) message.Key("height").Packed(new Column<double>(owners, one => ((Agent)one).height));
            if (acceleration != 0) message.Key("acceleration").Packed(new Column<double>(owners, one => ((Agent)one).acceleration));
            message.Key("priority").Packed(new Column<double>(owners, one => ((Agent)one).priority));
            message.Key("layers").Packed(new Column<double>(owners, one => ((Agent)one).layers));
            message.Key("mask").Packed(new Column<double>(owners, one => ((Agent)one).mask));
            if (crowding != -1) message.Key("crowding").Packed(new Column<double>(owners, one => ((Agent)one).crowding));
        }
    }
}
