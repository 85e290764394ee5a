using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

namespace Navcore
{
    /// <summary>A child process on Linux or macOS.</summary>
    internal sealed class UnixProcess : ChildProcess
    {
        const string C = "libc";
        const int Interrupted = 4, KillSignal = 9, ActionsBytes = 256;

        readonly int[] ends = new int[3]; // ours, of its input, output and errors

        public UnixProcess(IReadOnlyList<string> command, string[] environment)
        {
            var theirs = new int[3];
            IntPtr actions = Marshal.AllocHGlobal(ActionsBytes);
            posix_spawn_file_actions_init(actions);
            for (int stream = 0; stream < 3; stream++)
            {
                var pair = new int[2];
                if (pipe(pair) != 0) throw new IOException("there is no room for a pipe");
                (theirs[stream], ends[stream]) = stream == 0 ? (pair[0], pair[1]) : (pair[1], pair[0]);
                posix_spawn_file_actions_adddup2(actions, theirs[stream], stream);
            }
            foreach (int end in theirs.Concat(ends)) posix_spawn_file_actions_addclose(actions, end);
            int error = posix_spawnp(out int id, command[0], actions, IntPtr.Zero, command.Append(null).ToArray(), environment.Append(null).ToArray());
            posix_spawn_file_actions_destroy(actions);
            Marshal.FreeHGlobal(actions);
            foreach (int end in error == 0 ? theirs : theirs.Concat(ends)) close(end);
            Id = error == 0 ? id : throw new IOException(Marshal.PtrToStringAnsi(strerror(error)));
        }

        private protected override void Write(byte[] bytes)
        {
            for (int done = 0, count = 0; done < bytes.Length && count >= 0; done += count)
                count = Retried(() => write(ends[0], ref bytes[done], (IntPtr)(bytes.Length - done)));
        }

        private protected override int Read(byte[] bytes, bool isErrors) =>
            Math.Max(Retried(() => read(ends[isErrors ? 2 : 1], bytes, (IntPtr)bytes.Length)), 0);

        private protected override void Kill() => kill(Id, KillSignal);

        private protected override int Reap()
        {
            foreach (int end in ends) close(end);
            int status = 0;
            Retried(() => (IntPtr)waitpid(Id, out status, 0));
            return (status & 0x7f) == 0 ? status >> 8 & 0xff : -(status & 0x7f);
        }

        // A garbage collector's signals interrupt a call that waits.
        static int Retried(Func<IntPtr> call)
        {
            long result;
            do result = (long)call();
            while (result < 0 && Marshal.GetLastWin32Error() == Interrupted);
            return (int)result;
        }

        [DllImport(C)] internal static extern int getpid();
        [DllImport(C)] static extern int pipe([Out] int[] ends);
        [DllImport(C)] static extern int close(int end);
        [DllImport(C)] static extern int kill(int id, int signal);
        [DllImport(C)] static extern IntPtr strerror(int error);
        [DllImport(C, SetLastError = true)] static extern IntPtr read(int end, [Out] byte[] bytes, IntPtr count);
        [DllImport(C, SetLastError = true)] static extern IntPtr write(int end, ref byte bytes, IntPtr count);
        [DllImport(C, SetLastError = true)] static extern int waitpid(int id, out int status, int options);
        [DllImport(C)] static extern int posix_spawn_file_actions_init(IntPtr actions);
        [DllImport(C)] static extern int posix_spawn_file_actions_destroy(IntPtr actions);
        [DllImport(C)] static extern int posix_spawn_file_actions_adddup2(IntPtr actions, int end, int stream);
        [DllImport(C)] static extern int posix_spawn_file_actions_addclose(IntPtr actions, int end);
        [DllImport(C)] static extern int posix_spawnp(out int id, string program, IntPtr actions, IntPtr attributes, string[] arguments, string[] environment);
    }
}
