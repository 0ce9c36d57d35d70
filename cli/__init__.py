"""The command line: parse arguments, call a flow, print."""
