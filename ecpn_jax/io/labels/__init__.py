"""Label images: their numbers, what those mean, and our own."""
