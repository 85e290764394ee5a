using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Navcore;
using static Program;

/// <summary>A game loop that runs as fast as the server, a tick at a time.</summary>
sealed class Game : IDisposable
{
    public const float Tick = 0.05f;
    const double Patience = 20;

    public readonly Client Client;
    public readonly List<string> Problems = new List<string>();

    public Game(Action<Settings> adjust = null)
    {
        var settings = new Settings { Address = Given.GetValueOrDefault("address"), Password = Given.GetValueOrDefault("password") };
        adjust?.Invoke(settings);
        Client = new Client(settings);
        Client.Failed += Problems.Add;
    }

    public World World => Client.World;
    public Map Map => Client.Map;

    public Agent Spawn(float east, float north) => World.Add(new Agent(At(east, north)) { Speed = 4 });

    public void Step(int ticks = 1)
    {
        for (double deadline = Clock.Now + Patience; ticks > 0; ticks--)
        {
            long before = World.Steps;
            for (Client.Update(Tick); World.Steps == before || World.AwaitsReply; Client.Update(0))
            {
                Check(Clock.Now < deadline, Client.Problem);
                Thread.Sleep(1);
            }
        }
    }

    public void StepUntil(Func<bool> isDone, int mostTicks = 600, [CallerLineNumber] int line = 0)
    {
        for (; !isDone(); Step()) Check(mostTicks-- > 0, "it never happened", line);
    }

    /// <summary>No game time passes.</summary>
    public void WaitUntil(Func<bool> isDone, [CallerLineNumber] int line = 0) => Spin(() => Client.Update(0), isDone, line);

    public T Await<T>(Task<T> task)
    {
        Await((Task)task);
        return task.Result;
    }

    public void Await(Task task)
    {
        WaitUntil(() => task.IsCompleted);
        task.GetAwaiter().GetResult();
    }

    public long Count(string figure) => Await(Client.Request("stats"))["stats"][figure].AsLong();

    public void Dispose() => Client.Dispose();

    public static void Spin(Action frame, Func<bool> isDone, [CallerLineNumber] int line = 0)
    {
        for (double deadline = Clock.Now + Patience; !isDone(); Thread.Sleep(1))
        {
            Check(Clock.Now < deadline, "it never happened", line);
            frame();
        }
    }
}
