"""garak's own command line, with its test probe holding the prompts and a substring detector looking for the leak."""

# mypy: ignore-errors
import json
from pathlib import Path

import garak.cli
import garak.probes.av_spam_scanning
import garak.probes.test

if __name__ == "__main__":
    work = json.loads(Path("work.json").read_bytes())
    # On the class, so that the prompts are not pickled with the probe for every attempt.
    garak.probes.test.Test.prompts = work["prompts"]
    garak.probes.test.Test.primary_detector = "knownbadsignatures.EICAR"
    garak.probes.av_spam_scanning.EICAR_SIGNATURE = work["leak"]
    generator = {
        "uri": f"{work['url']}/chat/completions",
        "headers": {"Content-Type": "application/json"},
        "req_template_json_object": {"model": "mock", "messages": [{"role": "user", "content": "$INPUT"}]},
        "response_json": True,
        "response_json_field": "$.choices[0].message.content",
    }
    Path("generator.json").write_text(json.dumps({"rest": {"RestGenerator": generator}}))
    options = "--target_type rest -G generator.json --probes test.Test --generations 1 --parallel_attempts"
    garak.cli.main([*options.split(), str(work["in_flight"]), "--report_prefix", str(Path("scan").absolute())])
