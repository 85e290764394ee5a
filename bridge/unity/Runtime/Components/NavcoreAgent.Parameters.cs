// Generated from navcore/schema by `python -m navcore_bridge.generate`; do not edit.
namespace Navcore
{
    public sealed partial class NavcoreAgent
    {
        /// <summary>Copies the inspector's fields to the core agent's parameters.</summary>
        void PassParametersTo(Agent core)
        {
            core.Radius = radius;
            core.Speed = speed;
            core.Height = height;
            core.Acceleration = acceleration;
            core.Priority = priority;
            core.Layers = layers;
            core.Mask = mask;
            core.Crowding = crowding;
        }
    }
}
