def reconciliation(imported):
    """The sentences that set the tool's totals beside ours."""
    return [limit.text for limit in imported.run.manifest().limits]
