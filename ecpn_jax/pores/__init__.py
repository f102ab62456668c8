"""Dyed epoxy in a plane-light frame, found by pure functions."""
