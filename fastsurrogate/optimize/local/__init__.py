"""The best setting for one objective: many starts, each followed downhill to full precision."""
