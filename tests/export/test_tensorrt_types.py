"""Our calls, checked by mypy against signatures read from the real bindings of each TensorRT."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CALLERS = ("edge/engine/tensorrt_runtime.py", "export/plan_builder.py")
LIBRARIES = ("nvinfer", "nvonnxparser", "nvinfer_plugin")


def is_python(signature):
    try:
        return ast.parse(f"def f{signature} ...")
    except SyntaxError:
        return False


def write_stubs(version, folder):
    install = ["install", "--quiet", "--no-deps", "--target", folder, f"tensorrt-cu12-bindings=={version}"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The bindings import against hollow libraries that have only the names that they link to.
    wanted = subprocess.check_output(["nm", "-Du", folder / "tensorrt_bindings/tensorrt.so"], text=True)
    hollow = "".join(
        f"int {name}() {{ return 0; }}" for name in re.findall(r" U ((?:create|get|init)\w+)$", wanted, re.M)
    )
    for library in LIBRARIES:
        out = folder / f"lib{library}.so.{version.split('.')[0]}"
        subprocess.run(["gcc", "-shared", "-x", "c", "-", "-o", out], input=hollow, text=True, check=True)
    stubgen = ["pybind11_stubgen", "tensorrt_bindings.tensorrt", "-o", "read", "--ignore-all-errors"]
    subprocess.run([sys.executable, "-m", *stubgen], cwd=folder, env=os.environ | {"LD_LIBRARY_PATH": "."}, check=True)
    text = next((folder / "read").rglob("*.pyi")).read_text()
    # A few signatures that we do not call are legal in C++ and not in Python.
    text = re.sub(
        r"(?m)^( *def \w+)(\(.*:)$", lambda found: found[0] if is_python(found[2]) else f"{found[1]}():", text
    )
    # Before Python 3.12 the buffer protocol has no method for the generator to find.
    text = text.replace(
        "class IHostMemory:\n", "class IHostMemory:\n    def __buffer__(self, n: int, /) -> memoryview: ...\n"
    )
    (folder / "stubs").mkdir()
    (folder / "stubs/tensorrt.pyi").write_text(f"# mypy: ignore-errors\n{text}\n__version__: str\n")


@pytest.mark.parametrize("version", ["10.3.0", "11.4.0.106"])
def test_our_calls_fit_the_real_bindings(version, tmp_path):
    write_stubs(version, tmp_path)
    (tmp_path / "mistake.py").write_text("import tensorrt\ntensorrt.Builder.build_engine\n")
    (tmp_path / "mypy.ini").write_text("[mypy]\nignore_missing_imports = True\nfollow_imports = silent\n")
    mypy = [sys.executable, "-m", "mypy", "--config-file", tmp_path / "mypy.ini", "--cache-dir", tmp_path / "cache"]
    environment = os.environ | {"MYPYPATH": str(tmp_path / "stubs")}
    done = subprocess.run(
        [*mypy, *CALLERS, tmp_path / "mistake.py"], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    # The planted mistake shows that the stubs are being read.
    assert len(errors) == 1 and "build_engine" in errors[0], done.stdout + done.stderr
