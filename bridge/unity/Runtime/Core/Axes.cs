using System;

namespace Navcore
{
    /// <summary>Converts between the scene's east, up, north and the server's east, north, up.</summary>
    internal readonly struct Axes
    {
        /// <summary>The axes for sizes, which neither the origin nor a half turn affects.</summary>
        public static readonly Axes Unshifted = default;

        public readonly Point Origin;

        /// <summary>The map is turned 180° about y. A box's angle is the same either way.</summary>
        public readonly bool HalfTurn;

        public Axes(Point origin, bool halfTurn = false) => (Origin, HalfTurn) = (origin, halfTurn);

        public Axes ForVelocities => new Axes(default, HalfTurn);

        /// <summary>A point's metres east and north of the map's origin.</summary>
        public (double East, double North) OnMap(Point point) => (Sign * ((double)point.X - Origin.X), Sign * ((double)point.Z - Origin.Z));

        int Sign => HalfTurn ? -1 : 1;

        /// <summary>Unity's yaw is in degrees clockwise, and the server's angle in radians anticlockwise.</summary>
        public static double Angle(float yaw) => -yaw * Math.PI / 180;

        public void Pack(Message message, Point point)
        {
            message.Pack(Sign * ((double)point.X - Origin.X));
            message.Pack(Sign * ((double)point.Z - Origin.Z));
            message.Pack((double)point.Y - Origin.Y);
        }

        public void Write(Message message, Column<Point> points)
        {
            message.BeginPacked(3 * points.Count);
            for (int row = 0, count = points.Count; row < count; row++) Pack(message, points[row]);
        }

        public Point ReadSingle(Value packed, int row) =>
            InScene(packed.FloatAt(3 * row), packed.FloatAt(3 * row + 1), packed.FloatAt(3 * row + 2));

        public Point[] ReadSingles(Value packed)
        {
            var points = new Point[packed.Count / 12];
            for (int row = 0; row < points.Length; row++) points[row] = ReadSingle(packed, row);
            return points;
        }

        public Point[] ReadDoubles(Value packed)
        {
            double[] xyz = packed.AsDoubles();
            var points = new Point[xyz.Length / 3];
            for (int row = 0; row < points.Length; row++)
                points[row] = InScene((float)xyz[3 * row], (float)xyz[3 * row + 1], (float)xyz[3 * row + 2]);
            return points;
        }

        public Point InScene(float east, float north, float up) => new Point(Sign * east, up, Sign * north) + Origin;
    }
}
