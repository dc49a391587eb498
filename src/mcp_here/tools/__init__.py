"""What `wrap` and the library share about tools: their parameters, their risk, and our own two."""
