using System.Linq;
using Navcore;

/// <summary>A box as Unity has one, whose faces are clockwise from outside.</summary>
static class Cube
{
    public static readonly int[] Triangles =
    {
        2, 6, 7, 2, 7, 3, 0, 1, 5, 0, 5, 4, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5,
    };

    public static Point[] Corners(Point low, Point high) =>
        Enumerable.Range(0, 8)
            .Select(bits => new Point((bits & 1) == 0 ? low.X : high.X, (bits & 2) == 0 ? low.Y : high.Y, (bits & 4) == 0 ? low.Z : high.Z))
            .ToArray();

    public static StructureMesh Between(Point low, Point high) => new StructureMesh(Corners(low, high), Triangles);
}
