"""The models that Dryline itself uses: the caller and the judge."""
