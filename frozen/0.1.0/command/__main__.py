"""A script written against the command of devmath 0.1.0, whose path is its argument.

It reads only the keys that it knows, and no wording. It writes files into the current folder.
"""

import json
import os
import subprocess
import sys
from typing import Any
from xml.etree import ElementTree

# No setting of the caller's applies, and the OpenCL loader finds no driver.
os.mkdir("no-drivers")
BASE = {name: value for name, value in os.environ.items() if not name.startswith(("DEVMATH_", "OCL_ICD_"))}
BASE |= {"OCL_ICD_VENDORS": os.path.abspath("no-drivers"), "DEVMATH_CACHE": "off"}

FEW_CASES = "conformance --filter vector/add2s2/f64/aligned --max-length 40"
ONE_ROW = "bench --filter stream/add2s2/f64 --min-bytes 1K --max-bytes 4K --rounds 1"


def devmath(arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
    command = [sys.argv[1], *arguments.split()]
    done = subprocess.run(command, env=BASE | settings, capture_output=True, text=True, check=False)
    print(*(f"{name}={value}" for name, value in settings.items()), f"devmath {arguments}: {done.returncode}")
    return done


def backends(arguments: str, **settings: str) -> dict[str, Any]:
    return {entry["name"]: entry for entry in json.loads(devmath(arguments, **settings).stdout)["backends"]}


def show(entry: dict[str, Any], values: str = "", types: str = "") -> None:
    for key in values.split():
        print(f"  {key} = {json.dumps(entry[key])}")
    for key in types.split():
        print(f"  {key} is {type(entry[key]).__name__}")


def info() -> None:
    found = backends("info --json", DEVMATH_HIP="/no/such/runtime")
    print(" ", [name for name in found if name in ("cuda", "hip", "opencl", "host", "reference")])
    for name in "host", "reference":
        show(found[name], "name available reason")
        show(found[name]["devices"][0], "index kind f64 same_bits bits_caveat", "name details memory_total")
        print("  has memory_free:", "memory_free" in found[name]["devices"][0])
    show(found["opencl"], "available devices", "reason")
    print("  hip looked where it was told:", "/no/such/runtime" in found["hip"]["reason"])

    # The text ends with the device that the environment selects.
    for backend in "opencl, Reference", "cpu:local":
        words = devmath("info", DEVMATH_BACKEND=backend).stdout.replace(".", " ").split()
        print("  selects", [word for word in words if word.endswith(":0")][-1])


def conformance() -> None:
    found = backends(f"{FEW_CASES} --backend cpu --backend reference:0 --json --junit report.xml")
    for entry in found.values():
        show(entry, "name index passed failed skipped failures skips", "device seconds")
    print("  junit:", [case.get("name") for case in ElementTree.parse("report.xml").iter("testcase")])
    for flag in "", "-v", "--verbose", "-vvv":
        print("  logs:", bool(devmath(f"{FEW_CASES} --backend host {flag}").stderr))
    devmath(FEW_CASES, DEVMATH_REQUIRE="opencl")
    for threads in "1", "many":
        devmath(f"{FEW_CASES} --backend host", DEVMATH_THREADS=threads)


def bench() -> None:
    entry = backends(f"{ONE_ROW} --backend host --sweep --json --plot plot.svg")["host"]
    show(entry, "index failures skips", "device details")
    for result in entry["results"]:
        if result["case"] == "stream/add2s2/f64":
            show(result, "shape array_bytes bytes_moved")
            for figure in "seconds", "gb_per_s", "copy_gb_per_s", "fraction_of_copy":
                print(
                    f"  {figure}:", type(result[figure]["median"]).__name__, len(result[figure]["quartiles"])
                )
    print("  plot:", ElementTree.parse("plot.svg").getroot().tag)


def statuses() -> None:
    for arguments in [
        "--version",
        "-V",
        "--help",
        "info -h",
        "help bench",
        "no-such-command",
        "info --no-such-flag",
        "conformance --max-length few",
        "conformance --filter no-such-case",
        f"{FEW_CASES} --backend no-such-backend",
        f"{FEW_CASES} --backend opencl",
        f"{FEW_CASES} --backend host --junit no/such/folder.xml",
        "bench --rounds 0",
        "bench --max-bytes much",
        "bench --filter no-such-case",
        f"{ONE_ROW} --backend host --plot no/such/folder.svg",
    ]:
        done = devmath(arguments)
        print(f"  output: {bool(done.stdout)}, errors: {bool(done.stderr)}")


info()
conformance()
bench()
statuses()
