"""What a picture shows besides rock: rulers, and burnt-in bars and text. Pure NumPy and SciPy."""
