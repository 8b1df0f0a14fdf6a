"""``python -m traitlab_dashboard`` is the ``traitlab`` command."""

from traitlab_dashboard.cli import main

main()
