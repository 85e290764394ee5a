using System;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

/// <summary>Stands between a client and the test's server, to lose replies and cut connections.</summary>
sealed class Relay
{
    readonly TcpListener listener = new TcpListener(IPAddress.Loopback, 0);
    readonly List<TcpClient> open = new List<TcpClient>();

    /// <summary>The next request that holds this text is applied, and its connection is cut before the reply.</summary>
    public volatile string LosesReplyTo;

    /// <summary>Nothing passes, and nothing closes.</summary>
    public volatile bool IsSilent;

    public int Connections, RepliesLost;

    public Relay()
    {
        var server = new Uri(Program.Given["address"]);
        listener.Start();
        Begin(() =>
        {
            while (true)
            {
                TcpClient near = listener.AcceptTcpClient(), far = new TcpClient(server.Host, server.Port);
                near.NoDelay = far.NoDelay = true;
                lock (open) open.AddRange(new[] { near, far });
                Connections++;
                bool losesReply = false;
                Begin(() => Pass(near, far, text =>
                {
                    if (LosesReplyTo is string wanted && text.Contains(wanted)) (losesReply, LosesReplyTo) = (true, null);
                    return true;
                }));
                Begin(() => Pass(far, near, _ =>
                {
                    if (losesReply) RepliesLost++;
                    return !losesReply;
                }));
            }
        });
    }

    public string Address => $"tcp://{listener.LocalEndpoint}";

    public void Cut()
    {
        lock (open) open.ForEach(one => one.Close());
    }

    static void Begin(ThreadStart work) => new Thread(work) { IsBackground = true }.Start();

    void Pass(TcpClient from, TcpClient to, Func<string, bool> goesOn)
    {
        var buffer = new byte[1 << 16];
        try
        {
            for (int count; (count = from.GetStream().Read(buffer, 0, buffer.Length)) > 0;)
            {
                if (!goesOn(Encoding.ASCII.GetString(buffer, 0, count))) break;
                if (!IsSilent) to.GetStream().Write(buffer, 0, count);
            }
        }
        catch (Exception error) when (error is IOException or InvalidOperationException or SocketException) { }
        to.Close();
    }
}
