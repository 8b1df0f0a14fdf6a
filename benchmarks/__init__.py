"""Measurements of Traitlab's speed and accuracy. Run ``python -m benchmarks --help`` in a clone."""
