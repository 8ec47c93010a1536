"""A whole stack on one machine: SQLite for DynamoDB, a loopback host for API Gateway, threads for Step Functions."""
