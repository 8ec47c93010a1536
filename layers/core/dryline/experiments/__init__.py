"""Commands that learn something by running changed copies of an agent: `blame` and `mutate`."""
