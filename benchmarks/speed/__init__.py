"""Times redledger beside a bare client and its peers, on the same work against one loopback mock."""
