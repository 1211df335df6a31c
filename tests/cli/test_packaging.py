import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="git says which files belong to the project")
def test_a_wheel_is_complete_and_runs_outside_the_checkout(tmp_path):
    tracked = [name for name in run("git", "ls-files", cwd=ROOT).splitlines() if (ROOT / name).is_file()]
    for name in tracked:
        (tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "copy" / name)
    build = (sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "copy")
    built = subprocess.run(build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=tmp_path)
    assert built.returncode == 0 and "would be ignored" not in built.stdout, built.stdout
    [wheel] = tmp_path.glob("*.whl")
    packages = {name.split("/")[0] for name in tracked if name.endswith("/__init__.py")} - {"tests", "benchmarks"}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {f"kernelindex/{name}" for name in tracked if name.split("/")[0] in packages}

    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    # -S leaves out the editable install's hook, so nothing can come from the checkout.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *libraries])}
    report = run(sys.executable, "-S", site / "bin" / "kernelindex", "demo", "--db", "d.duckdb", cwd=tmp_path, env=env)
    assert "persistent_reduction" in report
    location = run(
        sys.executable,
        "-S",
        site / "bin" / "kernelindex",
        "query",
        "sources",
        "--db",
        "d.duckdb",
        cwd=tmp_path,
        env=env,
    )
    assert str(site / "kernelindex" / "cli" / "sample") in location
