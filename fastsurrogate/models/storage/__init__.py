"""Model files: gzipped JSON that holds data and no code. docs/model-files.md describes the format."""
