"""Field counts and sieve results: read from people's tables, and laid over our curves."""
