"""Commands for trying the stack without an AWS account."""
