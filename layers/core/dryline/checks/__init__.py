"""One class for each kind of check. Every module here is loaded, so a new check needs no other change."""
