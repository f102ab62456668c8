"""A sample's folder of results: its record, its corrections, writing it and reading it back."""
