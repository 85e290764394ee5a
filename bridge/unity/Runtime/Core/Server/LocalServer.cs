using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;

namespace Navcore
{
    /// <summary>
    /// A server that the game starts, starts again after a crash, and ends with its last client.
    /// It keeps the server's journal, from which the next one restores the map's edits.
    /// </summary>
    internal sealed class LocalServer
    {
        const int MostCrashes = 5; // in a row, each within a steady run of the last
        const double SteadySeconds = 60;
        static readonly int[] IllegalInstruction = { -4, unchecked((int)0xC000001D) };
        static readonly List<LocalServer> Running = new List<LocalServer>();

        readonly string[] command;
        readonly List<string> journal = new List<string>();
        ChildProcess process;
        string nextPassword, lastError;
        int clients, crashes;
        double startedAt;

        LocalServer(string[] command) => this.command = command;

        /// <summary>Those of the last process that was ready, or null.</summary>
        public string Address { get; private set; }
        public string Password { get; private set; }

        public bool IsStarting { get; private set; } = true;
        public int ProcessId => process?.Id ?? -1;

        /// <summary>Why it has given up, or null.</summary>
        public NavcoreException Failure { get; private set; }

        /// <summary>Clients with the same command share a server.</summary>
        public static LocalServer Acquire(string[] command)
        {
            lock (Running)
            {
                LocalServer server = Running.Find(one => one.Failure == null && one.command.SequenceEqual(command));
                if (server == null) Running.Add(server = new LocalServer(command));
                server.clients++;
                return server;
            }
        }

        public void Release()
        {
            lock (Running)
            {
                if (--clients > 0) return;
                Running.Remove(this);
                process?.Dispose();
            }
        }

        /// <summary>It passes on each line that the server logs once it is ready.</summary>
        public void Poll(Action<string> onLog)
        {
            lock (Running)
            {
                if (Failure != null || process == null && !Start()) return;
                int? exitCode = process.ExitCode;
                while (process.Errors.TryDequeue(out string line))
                {
                    lastError = line;
                    if (!IsStarting) onLog(line);
                }
                while (process.Output.TryDequeue(out string line)) Take(line);
                if (exitCode is { } code && Failure == null) Recover(code);
            }
        }

        bool Start()
        {
            var secret = new byte[24];
            RandomNumberGenerator.Fill(secret);
            (nextPassword, lastError, startedAt) = (Convert.ToBase64String(secret), "", Clock.Now);
            string[] flags = { "--bind", "tcp://127.0.0.1:0", "--log-level", "warning", "--supervisor", $"{ChildProcess.OwnId}" };
            try
            {
                process = ChildProcess.Start(command.Concat(flags).ToArray(), string.Join("\n", journal.Prepend(nextPassword)) + "\n\n");
            }
            catch (IOException error)
            {
                GiveUp("cannot_start", $"{command[0]} did not start. {error.Message}");
            }
            return Failure == null;
        }

        void Take(string line)
        {
            string[] words = line.Split(new[] { ' ' }, 3);
            if (words[0] == "journal:") journal.Add(line);
            else if (line == "kept alone") journal.RemoveRange(0, journal.Count - 1);
            else if (words[0] == "ready:") (Password, Address, IsStarting) = (nextPassword, line.Split(' ').Last(), false);
            else if (words[0] == "failed:") GiveUp(words[1], words[2]);
        }

        void Recover(int exitCode)
        {
            (process, IsStarting) = (null, true);
            crashes = Clock.Now - startedAt < SteadySeconds ? crashes + 1 : 1;
            if (IllegalInstruction.Contains(exitCode)) GiveUp("unsupported_cpu", "this processor is too old: navcore needs SSE4.2 and POPCNT");
            // A server that was ever ready has begun a journal.
            else if (journal.Count == 0) GiveUp("cannot_start", $"{command[0]} did not start. {lastError}");
            else if (crashes >= MostCrashes) GiveUp("crashed", $"the server has crashed {crashes} times. {lastError}");
        }

        void GiveUp(string status, string message) => (Failure, IsStarting) = (new NavcoreException(status, message.Trim()), false);
    }
}
