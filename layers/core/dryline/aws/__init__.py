"""The AWS services around the store. Nothing outside this package builds an AWS client."""
