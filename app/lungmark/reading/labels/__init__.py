"""Marks made elsewhere coming in, and the site's own going out."""
