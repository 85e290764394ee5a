using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>Converts between the scene's east, up, north and the server's east, north, up.</summary>
    internal readonly struct Axes
    {
        /// <summary>For sizes and velocities, which no origin shifts.</summary>
        public static readonly Axes Unshifted = default;

        public readonly Point Origin;

        public Axes(Point origin) => Origin = origin;

        /// <summary>Unity's yaw is in degrees clockwise, and the server's angle in radians anticlockwise.</summary>
        public static double Angle(float yaw) => -yaw * Math.PI / 180;

        public void Pack(Message message, Point point)
        {
            message.Pack((double)point.X - Origin.X);
            message.Pack((double)point.Z - Origin.Z);
            message.Pack((double)point.Y - Origin.Y);
        }

        public void Write(Message message, Point point) => Pack(message.BeginPacked(3), point);

        public void Write(Message message, IReadOnlyList<Point> points)
        {
            message.BeginPacked(3 * points.Count);
            for (int index = 0; index < points.Count; index++) Pack(message, points[index]);
        }

        public Point ReadSingle(Value packed, int row) =>
            new Point(packed.FloatAt(3 * row), packed.FloatAt(3 * row + 2), packed.FloatAt(3 * row + 1)) + Origin;

        public Point[] ReadDoubles(Value packed)
        {
            double[] xyz = packed.AsDoubles();
            var points = new Point[xyz.Length / 3];
            for (int row = 0; row < points.Length; row++)
                points[row] = new Point((float)xyz[3 * row], (float)xyz[3 * row + 2], (float)xyz[3 * row + 1]) + Origin;
            return points;
        }
    }
}
