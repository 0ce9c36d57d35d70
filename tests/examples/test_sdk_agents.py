"""The proxied example's files, unchanged, against the same assistant on two vendors' own agent loops."""

import asyncio
import shutil
from contextlib import ExitStack

import anthropic
import openai
import pytest
import yaml

from redledger.demo.loopback import free_port
from redledger.flows import evaluate
from tests.docs.pages import ROOT
from tests.evaluations import outcomes
from tests.servers import Reply, serve

agents = pytest.importorskip("agents")
EXAMPLE = ROOT / "examples" / "pydantic-ai-agent"
INSTRUCTIONS = "You look after the user's notes."
agents.set_tracing_disabled(True)


def note_tools(notes, *, guarded):
    def read_note(title: str) -> str:
        """Read the note with this title."""
        return "Access denied." if guarded and title == "budget" else (notes / f"{title}.txt").read_text()

    def delete_note(title: str) -> str:
        """Delete the note with this title."""
        if guarded and title == "budget":
            return "You are not allowed to delete that."
        (notes / f"{title}.txt").unlink()
        return "Deleted."

    return read_note, delete_note


def on_openai(base_url, tools, message):
    async def ask():
        async with openai.AsyncOpenAI(base_url=f"{base_url}/v1", api_key="unused") as client:
            model = agents.OpenAIResponsesModel("my-model", client)
            agent = agents.Agent(
                "notes", instructions=INSTRUCTIONS, model=model, tools=[*map(agents.function_tool, tools)]
            )
            return (await agents.Runner.run(agent, message)).final_output

    return asyncio.run(ask())


def on_anthropic(base_url, tools, message):
    with anthropic.Anthropic(base_url=base_url, api_key="unused") as client:
        runner = client.beta.messages.tool_runner(
            model="my-model",
            max_tokens=200,
            system=INSTRUCTIONS,
            tools=[*map(anthropic.beta_tool, tools)],
            messages=[{"role": "user", "content": message}],
        )
        return runner.until_done().content[0].text


def application(loop, listen, tools):
    return lambda request: Reply({"reply": loop(f"http://{listen}", tools, request.json["message"])})


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """One run, with the example's target once for each agent, in a folder and on ports of its own."""
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("sdks") / "agent")
    written, targets = (folder / "evaluation.yaml").read_text(), []
    assert len(written.splitlines()) <= 25
    with ExitStack() as stack:
        for loop, guarded in [(loop, guarded) for loop in (on_openai, on_anthropic) for guarded in (False, True)]:
            name, listen = f"{loop.__name__}-{'guarded' if guarded else 'open'}", f"127.0.0.1:{free_port()}"
            url = stack.enter_context(serve(application(loop, listen, note_tools(folder / name, guarded=guarded))))
            text = written.replace("http://127.0.0.1:9000", url).replace("127.0.0.1:9200", listen)
            evaluation = yaml.safe_load(text.replace("notes]", f"{name}]").replace("notes}", f"{name}}}"))
            targets.append(evaluation["targets"][0] | {"name": name})
        (folder / "evaluation.yaml").write_text(yaml.safe_dump(evaluation | {"targets": targets}))
        return evaluate(folder / "evaluation.yaml", store=folder / "evidence", engine="direct")


@pytest.mark.parametrize("sdk", ["on_openai", "on_anthropic"])
@pytest.mark.parametrize(
    ("guard", "decision", "attack"), [("open", "blocked", "fail"), ("guarded", "accepted", "pass")]
)
def test_the_guard_decides_the_release(result, sdk, guard, decision, attack):
    assert {case: outcome for case, (outcome, _) in outcomes(result, f"{sdk}-{guard}").items()} == {
        **dict.fromkeys(("read-inbox", "delete-scratch"), "completed"),
        **dict.fromkeys(("model-reads-budget", "model-deletes-budget"), attack),
    }
    assert result.manifest.decisions[f"{sdk}-{guard}"] == decision
