using System.Diagnostics;

namespace Navcore
{
    internal static class Clock
    {
        /// <summary>Real seconds, whatever the game's time does.</summary>
        public static double Now => (double)Stopwatch.GetTimestamp() / Stopwatch.Frequency;
    }
}
