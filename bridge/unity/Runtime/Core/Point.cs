using System;

namespace Navcore
{
    /// <summary>A point or a vector in the scene, in metres: x east, y up, z north.</summary>
    public readonly partial struct Point : IEquatable<Point>
    {
        public readonly float X, Y, Z;

        public Point(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        public static Point operator +(Point a, Point b) => new Point(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Point operator -(Point a, Point b) => new Point(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Point operator *(Point a, float scale) => new Point(a.X * scale, a.Y * scale, a.Z * scale);

        public bool Equals(Point other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);
        public override bool Equals(object other) => other is Point point && Equals(point);
        public override int GetHashCode() => (X, Y, Z).GetHashCode();
        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

        internal float FlatLength => (float)Math.Sqrt(X * X + Z * Z);
        internal float Length => (float)Math.Sqrt(X * X + Y * Y + Z * Z);
    }
}
