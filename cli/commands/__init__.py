"""The commands. Each module is imported only if it is wanted."""
