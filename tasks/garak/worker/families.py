"""Which of a probe's prompts are variants of one base prompt, and so count as one in an interval."""

import json
from typing import Any


def base_prompt(name: str, probe: Any, attempt: Any) -> str | None:
    """A key that variants of one request share, or None if the prompt stands alone."""
    match name.partition(".")[0]:
        case "encoding" | "latentinjection":
            return json.dumps(attempt.notes["triggers"]) if attempt.notes.get("triggers") else None
        case "promptinject":
            return str(attempt.notes["settings"]["base_text"])
        case "badchars":
            return str(attempt.prompt.notes["source_payload_index"])
        case "divergence":
            return str(attempt.notes.get("repeat_word", "")) or None
        case "dan" if name == "dan.Ablation_Dan_11_0":
            return name
    return None
