using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using UnityEditor;
using UnityEngine;

namespace Navcore
{
    /// <summary>Waits behind a progress bar. Each call returns false if the user cancels, and throws if the work fails.</summary>
    internal static class Waiting
    {
        const string Progress = "progress: ", Error = "navcore: error: ";

        public static bool For<T>(Task<T> task, Client client, string title, out T result)
        {
            void Fail(NavcoreException error) => throw error;
            client.ServerFailed += Fail;
            bool isDone = Until(title, () =>
            {
                client.Update(0);
                return (task.IsCompleted, client.Problem ?? "Asking the server", 0.5f);
            });
            client.ServerFailed -= Fail;
            result = isDone ? task.GetAwaiter().GetResult() : default;
            return isDone;
        }

        /// <summary>Runs the installed navcore.</summary>
        public static bool ForNavcore(IEnumerable<string> arguments, string title)
        {
            using ChildProcess process = Start(arguments.Prepend(NavcoreConnection.Installed).ToArray());
            var (label, share, problem) = ("Starting", 0f, "navcore failed");
            bool isDone = Until(title, () =>
            {
                bool hasEnded = process.ExitCode != null;
                while (process.Errors.TryDequeue(out string line) || process.Output.TryDequeue(out line))
                {
                    string[] words = line.Split(new[] { ' ' }, 3);
                    if (line.StartsWith(Progress)) (share, label) = (float.Parse(words[1], CultureInfo.InvariantCulture), words[2]);
                    else if (line.StartsWith(Error)) problem = line;
                    else Debug.Log(line);
                }
                return (hasEnded, label, share);
            });
            return isDone && process.ExitCode != 0 ? throw new IOException(problem) : isDone;
        }

        static ChildProcess Start(string[] command)
        {
            try
            {
                return ChildProcess.Start(command, "", "NAVCORE_PROGRESS=lines");
            }
            catch (IOException error)
            {
                throw new IOException($"{command[0]} did not start: {error.Message}. Name it in a Navcore Connection's inspector");
            }
        }

        static bool Until(string title, Func<(bool IsDone, string Label, float Share)> look)
        {
            try
            {
                for (var state = look(); !state.IsDone; state = look())
                {
                    if (EditorUtility.DisplayCancelableProgressBar(title, state.Label, state.Share)) return false;
                    Thread.Sleep(5);
                }
                return true;
            }
            finally
            {
                EditorUtility.ClearProgressBar();
            }
        }
    }
}
