"""Text files and workbooks as rows of cells under a header."""
