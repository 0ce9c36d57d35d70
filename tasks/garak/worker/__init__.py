"""The code that runs inside garak's subprocess. The rest of redledger never imports it."""
