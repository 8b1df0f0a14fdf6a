"""Bokeh plots. Each is built once, has its data swapped, and serves pages, reports and notebooks."""
