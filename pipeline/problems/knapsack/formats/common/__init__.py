"""The part of reading that knows no particular problem: files, pages, cells, numbers and headers."""
