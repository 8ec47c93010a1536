"""All that can be done to a store, as typed functions. The client, the API and the pages call these alone."""
