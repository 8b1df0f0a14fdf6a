"""Sweeps over simulator parameters, study planning, and the papers' studies as sweeps."""
