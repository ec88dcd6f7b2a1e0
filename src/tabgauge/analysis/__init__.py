"""What a fitted model and its errors say about the data."""
