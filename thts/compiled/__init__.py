"""What compiled code stands on: records, vectors, the compiler and its cache."""
