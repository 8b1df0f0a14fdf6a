"""Surveys, pools and trees: holding them, reading them from files, and the examples."""
