"""Held-out predictions and the metrics that derive from them."""
