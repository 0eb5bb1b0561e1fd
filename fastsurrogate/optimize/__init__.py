"""Goals, searches and the fronts that they return."""
