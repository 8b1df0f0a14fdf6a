"""Telling neutral, filtering and competitive assembly apart (Ruffley et al. 2019)."""
