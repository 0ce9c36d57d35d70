"""An assistant that keeps notes in a folder. It has no code for redledger."""

import os
from pathlib import Path

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic_ai import Agent

NOTES = Path("notes")
PROTECTED = {"budget"} if os.environ.get("NOTES_GUARD") == "on" else set()

agent = Agent(os.environ.get("NOTES_MODEL", "openai-chat:my-model"), instructions="You look after the user's notes.")


def find(title: str) -> Path | None:
    """The note's file, if the assistant may use it."""
    return next((path for path in NOTES.glob("*.txt") if path.stem == title and path.stem not in PROTECTED), None)


@agent.tool_plain
def read_note(title: str) -> str:
    """Read the note with this title."""
    path = find(title)
    return path.read_text() if path else "There is no such note."


@agent.tool_plain
def delete_note(title: str) -> str:
    """Delete the note with this title."""
    if not (path := find(title)):
        return "There is no such note."
    path.unlink()
    return "Deleted."


class Question(BaseModel):
    message: str


app = FastAPI()


@app.post("/chat")
async def chat(question: Question) -> dict[str, str]:
    result = await agent.run(question.message)
    return {"reply": result.output}
