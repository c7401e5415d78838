"""`inlier live` and `inlier serve`: the protocols, the clock and the log."""
