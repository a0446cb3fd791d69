"""What `auto` adapts while it searches, and what it can then claim."""
