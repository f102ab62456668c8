"""A reader for each image format, behind one interface. `io.images` is the way in."""
