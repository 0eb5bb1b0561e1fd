"""One point at a time, as users call it from their own loops."""
