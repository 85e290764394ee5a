"""A scratch copy of the example project with the addon in it, and Godot run on that."""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

from tests.commands import NAVCORE

ROOT = Path(__file__).parents[3]
CLASSES = ".godot/global_script_class_cache.cfg"
CLASS_HEAD = r"^(@abstract )?class_name (\w+)\nextends (\w+)"
# Godot exempts addons from warnings unless its rules are emptied.
STRICT = """
[debug]
gdscript/warnings/directory_rules={}
gdscript/warnings/untyped_declaration=2
"""
JOLT = '[physics]\n3d/physics_engine="Jolt Physics"\n'


class Project:
    def __init__(self, godot, folder):
        self.godot, self.path = godot, folder / "project"
        # Godot's settings and caches stay out of the user's own.
        homes = {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "DATA", "CACHE")}
        installed = os.pathsep.join([str(Path(NAVCORE).parent), os.environ["PATH"]])
        self.environment = os.environ | homes | {"PATH": installed}
        leftovers = shutil.ignore_patterns(
            ".godot", "addons", "*.py", "__pycache__", "*.nav", "build"
        )
        shutil.copytree(ROOT / "examples/godot", self.path, ignore=leftovers)
        shutil.copytree(ROOT / "bridge/godot/addons", self.path / "addons")
        shutil.copytree(Path(__file__).parent, self.path / "checks", ignore=leftovers)
        shutil.copy(ROOT / "tests/bridge/golden.json", self.path / "checks")
        shutil.copy(ROOT / "tests/benchmarks/godot.gd", self.path / "benchmark.gd")
        with (self.path / "project.godot").open("a") as settings:
            settings.write(STRICT)
        self._list_classes()

    def _list_classes(self):
        """This is all that a game needs of the editor's import, which takes ten seconds."""
        entries = []
        for path in sorted(self.path.rglob("*.gd")):
            if found := re.search(CLASS_HEAD, path.read_text(), re.MULTILINE):
                entries.append(
                    f'{{\n"base": &"{found[3]}",\n"class": &"{found[2]}",\n"icon": "",\n'
                    f'"is_abstract": {"true" if found[1] else "false"},\n"is_tool": false,\n'
                    f'"language": &"GDScript",\n"path": "res://{path.relative_to(self.path)}"\n}}'
                )
        (self.path / CLASSES).parent.mkdir()
        (self.path / CLASSES).write_text(f"list=[{', '.join(entries)}]\n")

    def run(self, *arguments, **options):
        return self.launch("--path", self.path, *arguments, **options)

    def launch(self, *arguments, seconds=60, on_line=lambda line: None, folder=None):
        """Returns what Godot printed. It is killed after `seconds`, since a script can hang it."""
        command = [self.godot, "--xr-mode", "off", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        lines = []
        with subprocess.Popen(command, cwd=folder, env=self.environment, **pipes) as process:
            watchdog = threading.Timer(seconds, process.kill)
            watchdog.start()
            try:
                for line in process.stdout:
                    lines.append(line)
                    on_line(line.strip())
                process.wait()
            finally:
                watchdog.cancel()
                process.kill()
        output = "".join(lines)
        if process.returncode:
            raise RuntimeError(f"Godot ended with status {process.returncode}:\n{output}")
        return output
