using System;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEngine;

namespace Navcore
{
    /// <summary>Puts a server for all the project's maps among a built player's data.</summary>
    internal sealed class ServerPackager : IPostprocessBuildWithReport
    {
        public int callbackOrder => 0;

        static BuildTarget Host => Application.platform switch
        {
            RuntimePlatform.WindowsEditor => BuildTarget.StandaloneWindows64,
            RuntimePlatform.OSXEditor => BuildTarget.StandaloneOSX,
            _ => BuildTarget.StandaloneLinux64,
        };

        public void OnPostprocessBuild(BuildReport report)
        {
            string[] assets = AssetDatabase.GetAllAssetPaths(), maps = assets.Where(path => path.EndsWith(".nav")).ToArray();
            if (maps.Length == 0 || report.summary.platformGroup != BuildTargetGroup.Standalone || !assets.Any(NamesAMap)) return;
            var (player, platform) = (report.summary.outputPath, report.summary.platform);
            string data = platform == BuildTarget.StandaloneOSX ? Path.Combine(player, "Contents") : Path.ChangeExtension(player, null) + "_Data";
            string folder = Path.Combine(data, NavcoreConnection.ServerName), readyMade = $"{NavcoreConnection.ServerName}-{platform}";
            try
            {
                if (maps.Select(Path.GetFileName).Distinct().Count() < maps.Length) throw new IOException("two of the project's maps have one name; rename one");
                if (Directory.Exists(readyMade)) Copy(readyMade, folder, maps);
                else if (platform != Host) throw new IOException($"run `navcore package` on that platform, and put its folder beside Assets as {readyMade}");
                else if (!Waiting.ForNavcore(new[] { "package", "-o", folder }.Concat(maps), "Packaging the navcore server"))
                    throw new IOException("the server's packaging was cancelled");
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                throw new BuildFailedException(error.Message); // No other exception stops a build.
            }
        }

        // A project whose connections have no map file runs a server of its own.
        static bool NamesAMap(string asset) =>
            (asset.EndsWith(".unity") || asset.EndsWith(".prefab")) && asset.StartsWith("Assets") && Regex.IsMatch(File.ReadAllText(asset), @"\.nav\b");

        // A server suits any map, and the project's may be newer than its own.
        static void Copy(string readyMade, string folder, string[] maps)
        {
            FileUtil.ReplaceDirectory(readyMade, folder);
            foreach (string map in maps) File.Copy(map, Path.Combine(folder, "maps", Path.GetFileName(map)), overwrite: true);
        }
    }
}
