"""Grains as polygons, in the formats of editors and annotation tools. `io.masks` is the way in."""
