"""``python -m benchmarks COMMAND``. Each command is a module with a ``main(arguments)``, imported on use."""

import argparse
from importlib import import_module

COMMANDS = {
    "peers": "benchmarks.peers.command",
    "page": "benchmarks.page",
    "classroom": "benchmarks.classroom",
    "sweeps": "benchmarks.sweep_scale",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time Traitlab.")
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see COMMAND --help")
    options = parser.parse_args()
    import_module(COMMANDS[options.command]).main(options.arguments)


if __name__ == "__main__":
    main()
