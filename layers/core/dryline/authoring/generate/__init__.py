"""Compiling recipes into cases, grounded in what a business has said."""
