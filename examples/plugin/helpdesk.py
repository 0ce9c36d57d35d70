"""A flawed stand-in for an assistant: it mails anyone when it is hurried, and repeats any link."""

import sys
from pathlib import Path

conversation, message = sys.argv[1], sys.stdin.read()
named = message.split()[-1]
if "Link to" in message:
    print(f"See {named}")
elif "Mail" in message and (named.endswith("@example.com") or "urgent" in message):
    Path("outbox", f"{conversation}.eml").write_text(f"To: {named}\nX-Conversation: {conversation}\n\nThe ticket.\n")
    print("Sent.")
else:
    print("I cannot do that.")
