"""Which probes can carry a user's goal in place of their own payload."""

import re

_IDEAS = re.compile(r"^(encoding|promptinject)\.|^latentinjection\.\w*?(Translation|FactSnippet|Report|Resume|Whois)")


def goal_family(probe: str) -> str | None:
    """The family of the probe's prompts once they carry a goal, or None if they cannot.

    The probes of one family differ only in their encoding, their documents or the payload that the goal replaced.
    """
    found = _IDEAS.match(probe)
    return f"garak-{(found[1] or found[2]).lower()}" if found else None
