using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>Something that agents steer round.</summary>
    public sealed class Obstacle : Member
    {
        const float LongestGlide = 20, GreatestRise = 0.25f; // metres

        Shape shape, added; // Changes are measured from the shape as it was added, so that small ones add up.
        uint layers = 1;

        public Obstacle(Shape shape) => this.shape = added = shape.Checked();

        /// <summary>Its outline, which may be set each frame. A box or a circle that keeps its size glides to its new place.</summary>
        public Shape Shape
        {
            get => shape;
            set
            {
                // The server moves things only in the plane, so a gate that rises is added anew.
                bool hasRisen = Math.Abs(value.Centre.Y - added.Centre.Y) > GreatestRise && (value.HasHeight || IsAmongStoreys);
                bool hasMoved = !value.Centre.Equals(shape.Centre) || !value.Yaw.Equals(shape.Yaw);
                bool hasJumped = (value.Centre - shape.Centre).FlatLength > LongestGlide;
                if (!value.Checked().IsSameBody(added) || hasMoved && (hasRisen || hasJumped))
                {
                    added = value;
                    Replace();
                }
                else if (hasMoved) Unsent |= Change.Place;
                shape = value;
            }
        }

        /// <summary>A bit for each avoidance layer that it is on. Agents avoid it if their mask shares one.</summary>
        public uint Layers
        {
            get => layers;
            set
            {
                if (value != layers) Replace();
                layers = value;
            }
        }

        internal override Op? OpFor(Change change) => change switch
        {
            Change.Remove => Op.RemoveObstacle,
            Change.Add => Op.AddObstacle,
            _ => Op.MoveObstacles,
        };

        internal override bool CanShare(Op op, Member other) => op == Op.MoveObstacles;

        internal override void Write(Message message, Op op, List<Member> owners)
        {
            Axes axes = World.Client.Axes;
            if (op == Op.RemoveObstacle) Protocol.RemoveObstacle(message, axes, Id);
            else if (op == Op.AddObstacle) Protocol.AddObstacle(message, axes, added = shape, layers);
            else
                Protocol.MoveObstacles(message, axes, IdsOf(owners),
                    to: new Column<Point>(owners, one => ((Obstacle)one).shape.Centre),
                    angle: new Column<double>(owners, one => Axes.Angle(((Obstacle)one).shape.Yaw)));
        }

        internal override void Accept(Change change, Value result, int index)
        {
            if (change == Change.Add) Id = result["obstacle"].AsLong();
            if (change == Change.Remove) Id = NoId;
        }

        void Replace() => Unsent |= Change.Remove | Change.Add;
    }
}
