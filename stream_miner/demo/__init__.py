"""Generated sales, and a way to run the daemon on them with no broker."""
