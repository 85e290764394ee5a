using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Navcore
{
    /// <summary>
    /// A map and a world on a server. Use it from one thread, and call <see cref="Update"/> each frame.
    /// </summary>
    public sealed class Client : IDisposable
    {
        const double SecondsToClose = 0.5;

        // The world has a channel of its own, so that a slow query holds up no tick.
        readonly Channel channel;
        readonly Queue<Action> notices = new Queue<Action>();
        readonly LocalServer server;
        readonly Action<string> onLog;
        bool isDisposed, hasServerFailed;

        public Client(Settings settings)
        {
            Settings = settings.CheckedCopy();
            Axes = new Axes(Settings.Origin, Settings.HalfTurn);
            channel = new Channel(Settings);
            channel.Failed += Report;
            Map = new Map(this, Settings.Copy);
            Structures = new Structures(this);
            channel.Restarted += SentMeshes.Clear;
            channel.Restarted += Map.NoteEmptied;
            channel.Restarted += () => Notify(() => Restarted?.Invoke());
            World = new World(this);
            onLog = line => Notify(() => ServerLogged?.Invoke(line));
            if (Settings.ServerCommand != null) server = LocalServer.Acquire(Settings.ServerCommand);
        }

        /// <summary>There is a new <see cref="Problem"/>. The client keeps trying.</summary>
        public event Action<string> Failed;

        /// <summary>
        /// The server that it started cannot run, and will not be tried again. The status is "bad_map",
        /// "unsupported_cpu", "cannot_start" or "crashed". Tasks are cancelled from then on.
        /// </summary>
        public event Action<NavcoreException> ServerFailed;

        /// <summary>A line of the warnings and errors of the server that it started.</summary>
        public event Action<string> ServerLogged;

        /// <summary>The map's edits are gone, as after a restart. The world and the structures rebuild themselves.</summary>
        public event Action Restarted;

        public Map Map { get; }
        public Structures Structures { get; }
        public World World { get; }
        public bool IsConnected => channel.IsConnected;

        /// <summary>The server is there, and not yet ready. The client waits for it.</summary>
        public bool IsServerStarting => channel.IsStarting || server?.IsStarting == true;

        /// <summary>The process id of the server that it started, or -1.</summary>
        public int ServerProcessId => server?.ProcessId ?? -1;

        /// <summary>Why the server cannot be reached or the world cannot run, or else null.</summary>
        public string Problem { get; private set; }

        internal Settings Settings { get; }
        internal Axes Axes { get; }
        internal Value Hello => channel.Hello;

        /// <summary>The digests of the meshes that this server has been sent.</summary>
        internal HashSet<string> SentMeshes { get; } = new HashSet<string>();

        /// <summary>Advances by seconds of game time, 0 in a pause. Events and tasks fire from here.</summary>
        public void Update(float seconds)
        {
            if (!(seconds >= 0)) throw new ArgumentOutOfRangeException(nameof(seconds));
            if (isDisposed || server != null && !MindServer()) return;
            channel.Poll();
            if (Structures.Update()) channel.Poll();
            World.Update(seconds);
            if (IsServerStarting) Problem = "the server is starting";
            if (IsConnected && World.IsWell) Problem = null;
            Deliver();
        }

        /// <summary>Sends any operation of the protocol as it is, in the server's own axes.</summary>
        public Task<Value> Request(string op, IReadOnlyDictionary<string, object> fields = null) =>
            Ask(isQuery: false, message =>
            {
                message.Key("op").Text(op);
                if (fields?.ContainsKey("copy") != true) message.Key("copy").Text(Settings.Copy);
                if (fields == null) return;
                foreach (var field in fields) message.Key(field.Key).Write(field.Value);
            }, reply => reply.Copy());

        /// <summary>Closes the world and its own copy, in at most half a second. Tasks that are left are cancelled.</summary>
        public void Dispose()
        {
            if (isDisposed) return;
            isDisposed = true;
            (Failed, ServerFailed, Restarted) = (null, null, null);
            double deadline = Clock.Now + SecondsToClose;
            World.Close(deadline);
            Structures.Close();
            channel.SayGoodbye(deadline);
            channel.Dispose();
            server?.Release();
            Deliver();
        }

        internal Task<T> Ask<T>(bool isQuery, Action<Message> write, Func<Value, T> read) =>
            Await(onReply => Send(isQuery, write, onReply), read);

        /// <summary>A task for the reply that <c>begin</c> passes to its argument.</summary>
        internal Task<T> Await<T>(Action<Action<Value>> begin, Func<Value, T> read)
        {
            if (isDisposed) throw new ObjectDisposedException(nameof(Client));
            var outcome = new TaskCompletionSource<T>();
            begin(reply => Notify(Settle(outcome, reply, read)));
            return outcome.Task;
        }

        internal void Send(bool isQuery, Action<Message> write, Action<Value> onReply)
        {
            var call = new Call { IsQuery = isQuery, OnReply = onReply };
            write(channel.Begin(call));
            channel.Send(call);
        }

        /// <summary>Queues game code to run at the end of Update, where it can throw or call back safely.</summary>
        internal void Notify(Action notice)
        {
            if (notice != null) notices.Enqueue(notice);
        }

        internal void Report(string problem)
        {
            if (problem != Problem) Notify(() => Failed?.Invoke(problem));
            Problem = problem;
        }

        /// <summary>Returns whether there is still hope of it.</summary>
        bool MindServer()
        {
            server.Poll(onLog);
            (Settings.Password, Settings.Address) = (server.Password, server.Address);
            if (server.Failure == null) return true;
            if (!hasServerFailed) Notify(() => ServerFailed?.Invoke(server.Failure));
            (hasServerFailed, Problem) = (true, server.Failure.Message);
            channel.Dispose();
            Deliver();
            return false;
        }

        static Action Settle<T>(TaskCompletionSource<T> outcome, Value reply, Func<Value, T> read)
        {
            if (reply.IsNil) return outcome.SetCanceled;
            try
            {
                T result = reply["status"].Is("ok") ? read(reply) : throw new NavcoreException(reply);
                return () => outcome.SetResult(result);
            }
            catch (Exception error)
            {
                return () => outcome.SetException(error);
            }
        }

        void Deliver()
        {
            while (notices.Count > 0) notices.Dequeue()();
        }
    }
}
