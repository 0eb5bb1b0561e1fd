"""What a study found, summarised once and drawn as text, JSON or HTML."""
