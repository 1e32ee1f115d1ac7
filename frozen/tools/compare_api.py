"""Fails if a listing of rust_api.py breaks a program that was written against an earlier one.

Usage: compare_api.py RELEASED CURRENT
"""

import sys
from pathlib import Path


def main() -> None:
    released, current = (set(Path(name).read_text().splitlines()) for name in sys.argv[1:])
    known = {line.split()[0] for line in released}
    lost = [f"removed or changed: {line}" for line in released - current if line.split()[1] != "demands"]
    demanded = [
        f"new demand: {line}"
        for line in current - released
        if line.split()[1] == "demands" and line.split()[0] in known
    ]
    if lost or demanded:
        sys.exit("\n".join(sorted(lost) + sorted(demanded)))


if __name__ == "__main__":
    main()
