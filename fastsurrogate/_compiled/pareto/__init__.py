"""Tests of dominance and feasibility, on many points at once."""
