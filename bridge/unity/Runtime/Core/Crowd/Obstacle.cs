using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>Something that agents steer round. Routes ignore it.</summary>
    public sealed class Obstacle : Member
    {
        const float LongestGlide = 20, GreatestRise = 0.25f; // metres

        Shape shape, added; // Many small changes must add up, so each is measured from the second.
        uint layers = 1;

        public Obstacle(Shape shape) => this.shape = added = shape.Checked();

        /// <summary>It may be set each frame. A box or a circle that keeps its size glides to its new place.</summary>
        public Shape Shape
        {
            get => shape;
            set
            {
                // The server moves things only in the plane, so a gate that rises is added anew.
                bool hasRisen = Math.Abs(value.Centre.Y - added.Centre.Y) > GreatestRise && (value.HasHeight || IsOnLevel);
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

        /// <summary>Agents avoid it if their mask shares a bit with these.</summary>
        public uint Layers
        {
            get => layers;
            set
            {
                if (value != layers) Replace();
                layers = value;
            }
        }

        internal override string OpFor(Change change) => change switch
        {
            Change.Remove => "remove_obstacle",
            Change.Add => "add_obstacle",
            _ => "move_obstacles",
        };

        internal override bool CanShare(string op, Member other) => op == "move_obstacles";

        internal override void Write(Message message, string op, List<Member> owners)
        {
            switch (op)
            {
                case "remove_obstacle": message.Key("obstacle").Integer(Id); break;
                case "add_obstacle":
                    shape.Write(message.Key("layers").Integer(layers), World.Client.Axes);
                    added = shape;
                    break;
                default:
                    WriteIds(message, owners);
                    WritePoints<Obstacle>(message, "to", owners, one => one.shape.Centre);
                    WriteNumbers<Obstacle>(message, "angle", owners, one => Axes.Angle(one.shape.Yaw));
                    break;
            }
        }

        internal override void Accept(Change change, Value result, int index)
        {
            if (change == Change.Add) Id = result["obstacle"].AsLong();
            if (change == Change.Remove) Id = NoId;
        }

        void Replace() => Unsent |= Change.Remove | Change.Add;
    }
}
