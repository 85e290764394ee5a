using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Navcore;

/// <summary>Runs the scenario that the first argument names. The rest are NAME=VALUE.</summary>
static class Program
{
    public static Dictionary<string, string> Given;

    static int Main(string[] arguments)
    {
        Given = arguments.Skip(1).Select(one => one.Split(new[] { '=' }, 2)).ToDictionary(pair => pair[0], pair => pair[1]);
        string[] name = arguments[0].Split('.');
        MethodInfo scenario = Type.GetType(name[0], throwOnError: true).GetMethod(name[1]);
        try
        {
            ((Action)scenario.CreateDelegate(typeof(Action)))();
        }
        catch (Exception error) // Uncaught, it would close no world, and fail the scenarios after it.
        {
            Console.WriteLine(error);
            return 1;
        }
        Console.WriteLine("passed");
        // Now and then Mono's own shutdown takes 50 s. .NET still shows that no thread is left running.
        if (Type.GetType("Mono.Runtime") != null) ExitAtOnce(0);
        return 0;
    }

    [DllImport("libc", EntryPoint = "_exit")]
    static extern void ExitAtOnce(int status);

    public static void Check(bool holds, object detail = null, [CallerLineNumber] int line = 0)
    {
        if (!holds) throw new Exception($"the check on line {line} failed: {detail}");
    }

    public static void Same<T>(T found, T wanted, [CallerLineNumber] int line = 0) =>
        Check(Equals(found, wanted), $"{found} is not {wanted}", line);

    public static void Near(double found, double wanted, double slack, [CallerLineNumber] int line = 0) =>
        Check(Math.Abs(found - wanted) <= slack, $"{found} is not near {wanted}", line);

    public static void Near(Point found, Point wanted, double slack, [CallerLineNumber] int line = 0) =>
        Check((found - wanted).FlatLength <= slack && Math.Abs(found.Y - wanted.Y) <= slack, $"{found} is not near {wanted}", line);

    public static T Throws<T>(Action action, [CallerLineNumber] int line = 0) where T : Exception
    {
        try { action(); }
        catch (T error) { return error; }
        throw new Exception($"line {line} threw nothing");
    }

    /// <summary>On the flat map's ground.</summary>
    public static Point At(float east, float north) => new Point(east, 100, north);
}
