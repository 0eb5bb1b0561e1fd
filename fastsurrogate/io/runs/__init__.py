"""Which rows under the header are runs, and which are notes, headings or summaries."""
