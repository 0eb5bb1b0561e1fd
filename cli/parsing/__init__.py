"""From what the user typed to the library's arguments."""
