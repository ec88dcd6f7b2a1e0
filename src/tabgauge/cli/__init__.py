"""The `tabgauge` command: arguments, one library call, output."""
