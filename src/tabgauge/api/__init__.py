"""What Python users call, and what the command and the server call for them."""
