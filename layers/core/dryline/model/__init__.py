"""What Dryline talks about: teams, cases, ledgers, outcomes and runs."""
