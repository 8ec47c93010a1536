"""What an outcome and a run amount to. Pure decisions."""
