"""Records, claims and leases, written once above a narrow table interface."""
