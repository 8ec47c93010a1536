"""All that can be done to a store. Each operation takes `deps` and the key that asks, and enforces its role."""
