using System;
using System.Collections.Generic;
using System.IO;
using System.Net.Sockets;
using System.Threading;

namespace Navcore
{
    /// <summary>A request, kept until it is answered so that it can be sent again.</summary>
    internal sealed class Call
    {
        public readonly Message Message = new Message();

        /// <summary>A query changes nothing, so several may be under way.</summary>
        public bool IsQuery;

        /// <summary>Gets the reply, which is valid only meanwhile, and is nil if the channel closed first.</summary>
        public Action<Value> OnReply;

        public long Id;
    }

    /// <summary>Gets each call answered once and in order, over as many connections as that takes.</summary>
    internal sealed class Channel : IDisposable
    {
        const int MostUnderWay = 8;
        const double ShortestRetry = 0.05, LongestRetry = 1;

        readonly Settings settings;
        readonly string client = Settings.NewToken();
        readonly List<Call> calls = new List<Call>();
        TcpLink link;
        Value nextHello; // The reply to hello, until the copy is open too
        string copyWatch; // It tells the copy from a later one with the same token.
        bool hasSaidHello, hasMadeChanges;
        int underWay, window;
        long lastId;
        double retryAt, retryDelay = ShortestRetry;

        public Channel(Settings settings) => this.settings = settings;

        public event Action<string> Failed;

        /// <summary>The server has a new copy of the map, as after a restart.</summary>
        public event Action Restarted;

        public bool IsConnected { get; private set; }
        public bool IsStarting { get; private set; }
        public bool IsIdle => calls.Count == 0;
        public Value Hello { get; private set; }
        public long MostBytes { get; private set; }
        public long MostCommands { get; private set; }

        /// <summary>Starts a call's message afresh, with the fields that any request has.</summary>
        public Message Begin(Call call)
        {
            Message message = call.Message.Restart().Key("id").Integer(call.Id = ++lastId);
            return call.IsQuery ? message : message.Key("client").Text(client);
        }

        public void Send(Call call)
        {
            hasMadeChanges |= !call.IsQuery;
            calls.Add(call);
        }

        public void Poll()
        {
            if (link == null && (settings.Address == null || Clock.Now < retryAt)) return;
            try
            {
                link ??= new TcpLink(settings);
                while (link.TryReceive(out Value reply)) Take(reply);
                if (IsConnected) SendWaiting();
                else if (link.IsReady && !hasSaidHello) SayHello(waits: false);
                link.CheckPulse(awaitsReply: !IsConnected || underWay > 0);
            }
            catch (Exception error) when (error is IOException or SocketException or InvalidDataException)
            {
                Disconnect();
                retryAt = Clock.Now + retryDelay;
                retryDelay = Math.Min(2 * retryDelay, LongestRetry);
                Failed?.Invoke($"no connection to {settings.Address}: {error.Message}");
            }
        }

        /// <summary>Blocks until every call is answered, or until that time.</summary>
        public void Finish(double deadline)
        {
            for (Poll(); !IsIdle && Clock.Now < deadline; Poll()) Thread.Sleep(1);
        }

        /// <summary>Lets the server free the client's own copy, and forget its reply to the last change.</summary>
        public void SayGoodbye(double deadline)
        {
            if (!IsConnected || !(hasMadeChanges || IsIdle)) return; // Mere queries are not waited for.
            Call closing = new Call { IsQuery = true }, goodbye = new Call { IsQuery = true };
            Protocol.CloseCopy(Begin(closing), settings.Copy);
            Protocol.Goodbye(Begin(goodbye)).Key("client").Text(client);
            if (!settings.IsShared) Send(closing);
            Send(goodbye);
            Finish(deadline);
        }

        public void Dispose()
        {
            Disconnect();
            while (!IsIdle) Answer(default);
        }

        void Disconnect()
        {
            link?.Dispose();
            (link, IsConnected, IsStarting, hasSaidHello, nextHello, underWay) = (null, false, false, false, default, 0);
        }

        void SayHello(bool waits)
        {
            hasSaidHello = true;
            link.Send(Protocol.Hello(new Message().Restart(), Protocol.Version).Key("wait").Flag(waits));
        }

        void TakeHello(Value reply)
        {
            IsStarting = reply["status"].Is("starting");
            if (IsStarting)
            {
                SayHello(waits: true); // This one is answered once the server is ready.
                return;
            }
            if (!reply["status"].Is("ok")) throw new IOException(reply["message"].AsString());
            if (!nextHello.IsNil)
            {
                TakeCopy(reply["watch"].AsString());
                return;
            }
            nextHello = reply.Copy();
            link.Send(Protocol.OpenCopy(new Message().Restart(), settings.Copy));
        }

        void TakeCopy(string watch)
        {
            bool isAnother = copyWatch != null && watch != copyWatch;
            Value limits = nextHello["limits"];
            (MostBytes, MostCommands) = (limits["message_bytes"].AsLong(), limits["commands"].AsLong());
            window = (int)Math.Min(limits["requests"].AsLong(), MostUnderWay);
            (Hello, copyWatch, IsConnected) = (nextHello, watch, true);
            if (IsIdle) retryDelay = ShortestRetry;
            if (isAnother) Restarted?.Invoke();
        }

        void Take(Value reply)
        {
            if (!IsConnected)
            {
                TakeHello(reply);
                return;
            }
            Value id = reply["id"];
            if (underWay == 0 || !id.IsNil && id.AsLong() != calls[0].Id)
                throw new IOException("a reply came out of turn");
            (underWay, retryDelay) = (underWay - 1, ShortestRetry);
            Answer(reply);
        }

        void SendWaiting()
        {
            while (underWay < Math.Min(calls.Count, window))
            {
                Call next = calls[underWay];
                bool fits = next.Message.Bytes.Length <= MostBytes;
                if (underWay > 0 && !(fits && next.IsQuery && calls[0].IsQuery)) return;
                if (fits) link.Send(calls[underWay++].Message);
                else Answer(TooLarge(next.Message.Bytes.Length));
            }
        }

        // The server would drop the connection with no reply, so this stands in for one.
        Value TooLarge(int size)
        {
            Bytes bytes = new Message().Restart().Key("status").Text("over_limit").Key("message")
                .Text($"the request has {size} bytes, and the server takes at most {MostBytes}").Bytes;
            return Value.Parse(bytes.Data, 0, bytes.Length);
        }

        void Answer(Value reply)
        {
            Call call = calls[0];
            calls.RemoveAt(0);
            call.OnReply?.Invoke(reply);
        }
    }
}
