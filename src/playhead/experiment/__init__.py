"""The experiment file: one module for each section, and `file` for the whole."""
