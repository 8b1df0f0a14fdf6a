"""``python -m benchmarks COMMAND``. Each command is a module with a ``main(arguments)``, imported on use."""

import argparse
import subprocess
import sys
from importlib import import_module

COMMANDS = {
    "peers": "benchmarks.peers.command",
    "features": "benchmarks.features",
    "page": "benchmarks.page",
    "classroom": "benchmarks.classroom",
    "sweeps": "benchmarks.sweep_scale",
    "screenshot": "benchmarks.screenshot",
}


def run_all() -> None:
    """Each in a process of its own, so that one's thread settings and memory do not reach the next."""
    failed = []
    for command in ("peers", "features", "page", "classroom", "sweeps"):
        print(f"\n## {command}\n", flush=True)
        if subprocess.run([sys.executable, "-m", "benchmarks", command], check=False).returncode:
            failed.append(command)
    if failed:
        raise SystemExit(f"These benchmarks failed: {', '.join(failed)}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time Traitlab.")
    parser.add_argument("command", choices=[*COMMANDS, "all"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see COMMAND --help")
    options = parser.parse_args()
    if options.command != "all":
        import_module(COMMANDS[options.command]).main(options.arguments)
    elif options.arguments:
        parser.error("all runs the timed benchmarks in turn, and takes no arguments")
    else:
        run_all()


if __name__ == "__main__":
    main()
