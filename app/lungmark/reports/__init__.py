"""A report, and how it reads as text and as a PDF. `pdf` and `figures` are slow to import."""
