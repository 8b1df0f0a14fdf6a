"""Lessons: short guided paths through the labs, read from text files."""
