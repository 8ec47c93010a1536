"""Who answers a tool call. Pure decisions."""
