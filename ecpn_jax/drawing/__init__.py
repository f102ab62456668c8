"""Outlines over pictures, and SVG figures. Nothing here writes a file."""
