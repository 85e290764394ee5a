using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Navcore
{
    /// <summary>
    /// A process whose output is read on other threads, so that it never waits. It calls the system itself,
    /// since IL2CPP has no <c>System.Diagnostics.Process</c>.
    /// </summary>
    public abstract class ChildProcess : IDisposable
    {
        public static readonly bool IsWindows = RuntimeInformation.IsOSPlatform(OSPlatform.Windows);

        public readonly ConcurrentQueue<string> Output = new ConcurrentQueue<string>(), Errors = new ConcurrentQueue<string>();

        Thread[] readers;
        int? exitCode;

        public int Id { get; private protected set; }

        /// <summary>Null until it has ended and all its lines are queued. On Unix a signal gives its negative.</summary>
        public int? ExitCode => exitCode ??= readers.Any(reader => reader.IsAlive) ? (int?)null : Reap();

        internal static int OwnId => IsWindows ? WindowsProcess.GetCurrentProcessId() : UnixProcess.getpid();

        /// <summary>Its standard input gets <c>input</c>, and then stays open. Throws an IOException if it cannot start.</summary>
        public static ChildProcess Start(IReadOnlyList<string> command, string input = "", params string[] variables)
        {
            string[] environment = Environment.GetEnvironmentVariables().Cast<DictionaryEntry>()
                .Select(one => $"{one.Key}={one.Value}").Concat(variables).ToArray();
            ChildProcess child = IsWindows ? new WindowsProcess(command, environment) : (ChildProcess)new UnixProcess(command, environment);
            child.readers = new[]
            {
                new Thread(() =>
                {
                    child.Write(Encoding.UTF8.GetBytes(input));
                    child.Gather(child.Output, isErrors: false);
                }),
                new Thread(() => child.Gather(child.Errors, isErrors: true)),
            };
            foreach (Thread reader in child.readers)
            {
                reader.IsBackground = true;
                reader.Start();
            }
            return child;
        }

        /// <summary>Kills it, if it still runs.</summary>
        public void Dispose()
        {
            if (exitCode != null) return;
            Kill();
            foreach (Thread reader in readers) reader.Join();
            exitCode = Reap();
        }

        private protected abstract void Write(byte[] bytes);

        /// <summary>Waits for some bytes, and gives their count, or 0 at the end.</summary>
        private protected abstract int Read(byte[] bytes, bool isErrors);

        private protected abstract void Kill();

        /// <summary>Closes its pipes, and waits for its exit code.</summary>
        private protected abstract int Reap();

        // A last line with no end is dropped, since a crash may have cut it short.
        void Gather(ConcurrentQueue<string> lines, bool isErrors)
        {
            var (bytes, line) = (new byte[1 << 16], new MemoryStream());
            for (int count; (count = Read(bytes, isErrors)) > 0;)
            {
                int start = 0;
                for (int end; (end = Array.IndexOf(bytes, (byte)'\n', start, count - start)) >= 0; start = end + 1)
                {
                    line.Write(bytes, start, end - start);
                    lines.Enqueue(Encoding.UTF8.GetString(line.GetBuffer(), 0, (int)line.Length).TrimEnd('\r'));
                    line.SetLength(0);
                }
                line.Write(bytes, start, count - start);
            }
        }
    }
}
