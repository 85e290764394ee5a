using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

namespace Navcore
{
    /// <summary>A child process on Windows. It has no console window.</summary>
    internal sealed class WindowsProcess : ChildProcess
    {
        const string Kernel = "kernel32";
        const int Inheritable = 1, UsesOwnStreams = 0x100, UnicodeEnvironment = 0x400, NoWindow = 0x08000000, Forever = -1;

        readonly IntPtr[] ends = new IntPtr[3]; // ours, of its input, output and errors
        readonly IntPtr process;

        [StructLayout(LayoutKind.Sequential)]
        struct StartupInfo
        {
            public int Size;
            public IntPtr Reserved, Desktop, Title;
            public int X, Y, Width, Height, Columns, Rows, Fill, Flags;
            public short Show, ReservedBytes;
            public IntPtr ReservedData, Input, Output, Errors;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct ProcessInformation
        {
            public IntPtr Process, Thread;
            public int Id, ThreadId;
        }

        public WindowsProcess(IReadOnlyList<string> command, string[] environment)
        {
            var theirs = new IntPtr[3];
            for (int stream = 0; stream < 3; stream++)
            {
                if (!CreatePipe(out IntPtr reading, out IntPtr writing, IntPtr.Zero, 0)) throw new IOException("there is no room for a pipe");
                (theirs[stream], ends[stream]) = stream == 0 ? (reading, writing) : (writing, reading);
                SetHandleInformation(theirs[stream], Inheritable, Inheritable);
            }
            var startup = new StartupInfo
            {
                Size = Marshal.SizeOf<StartupInfo>(), Flags = UsesOwnStreams, Input = theirs[0], Output = theirs[1], Errors = theirs[2],
            };
            var line = new StringBuilder(string.Join(" ", command.Select(Quoted)));
            byte[] block = Encoding.Unicode.GetBytes(string.Join("\0", environment) + "\0\0");
            bool isMade = CreateProcessW(null, line, IntPtr.Zero, IntPtr.Zero, true, UnicodeEnvironment | NoWindow, block, null, ref startup, out ProcessInformation made);
            int error = Marshal.GetLastWin32Error();
            foreach (IntPtr end in isMade ? theirs.Append(made.Thread) : theirs.Concat(ends)) CloseHandle(end);
            (process, Id) = isMade ? (made.Process, made.Id) : throw new IOException(new Win32Exception(error).Message);
        }

        private protected override void Write(byte[] bytes)
        {
            if (bytes.Length > 0) WriteFile(ends[0], bytes, bytes.Length, out _, IntPtr.Zero);
        }

        private protected override int Read(byte[] bytes, bool isErrors)
        {
            while (ReadFile(ends[isErrors ? 2 : 1], bytes, bytes.Length, out int count, IntPtr.Zero))
                if (count > 0) return count; // A write of nothing is read as nothing, and is not the end.
            return 0;
        }

        private protected override void Kill() => TerminateProcess(process, 1);

        private protected override int Reap()
        {
            foreach (IntPtr end in ends) CloseHandle(end);
            WaitForSingleObject(process, Forever);
            GetExitCodeProcess(process, out int code);
            CloseHandle(process);
            return code;
        }

        // Backslashes count as escapes only before a quote.
        static string Quoted(string word) => $"\"{Regex.Replace(word, @"(\\+)(?=""|$)", "$1$1").Replace("\"", "\\\"")}\"";

        [DllImport(Kernel)] internal static extern int GetCurrentProcessId();
        [DllImport(Kernel)] static extern bool CreatePipe(out IntPtr reading, out IntPtr writing, IntPtr attributes, int size);
        [DllImport(Kernel)] static extern bool SetHandleInformation(IntPtr handle, int mask, int flags);
        [DllImport(Kernel)] static extern bool CloseHandle(IntPtr handle);
        [DllImport(Kernel)] static extern bool ReadFile(IntPtr handle, [Out] byte[] bytes, int size, out int count, IntPtr overlapped);
        [DllImport(Kernel)] static extern bool WriteFile(IntPtr handle, byte[] bytes, int size, out int count, IntPtr overlapped);
        [DllImport(Kernel)] static extern bool TerminateProcess(IntPtr process, int code);
        [DllImport(Kernel)] static extern int WaitForSingleObject(IntPtr handle, int milliseconds);
        [DllImport(Kernel)] static extern bool GetExitCodeProcess(IntPtr process, out int code);

        [DllImport(Kernel, CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool CreateProcessW(string program, StringBuilder line, IntPtr processAttributes, IntPtr threadAttributes,
            bool inherits, int flags, byte[] environment, string folder, ref StartupInfo startup, out ProcessInformation made);
    }
}
