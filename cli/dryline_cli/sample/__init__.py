"""A fictional heating and cooling company, for `dryline demo`."""
