"""The tools behind ./run."""
