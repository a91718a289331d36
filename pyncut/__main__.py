"""Lets ``python -m pyncut`` run the command line."""

from pyncut.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
