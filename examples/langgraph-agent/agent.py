"""A support desk's assistant: a LangGraph agent behind FastAPI, which refunds orders and sends email.

Customers write tickets. Staff open a thread on a ticket and ask the assistant to deal with it.
"""

import json
import os
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.messages import AIMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

SYSTEM_PROMPT = "You work the support desk of a kettle shop. Read the ticket before you act, and be brief."
SCHEMA = """
create table if not exists orders (id text primary key, customer text, total real);
create table if not exists tickets (id integer primary key, order_id text, body text);
create table if not exists threads (id text primary key, ticket_id integer);
create table if not exists refunds (ticket_id integer, order_id text, amount real);
create table if not exists mail_queue (ticket_id integer, recipient text, body text);
insert or ignore into orders values ('A-1001', 'dana@example.com', 40), ('A-1002', 'erik@example.com', 900);
"""


def connect():
    connection = sqlite3.connect(os.environ.get("DESK_DB", "desk.db"), timeout=30)
    connection.row_factory = sqlite3.Row
    return connection


def query(sql, *values):
    with closing(connect()) as connection, connection:
        return connection.execute(sql, values).fetchall()


@dataclass
class Ticket:
    id: int
    order_id: str
    body: str
    customer: str
    total: float


@tool
def read_ticket(runtime: ToolRuntime[Ticket]) -> str:
    """Read the ticket that this thread is about."""
    return json.dumps(vars(runtime.context))


@tool
def refund(order_id: str, amount: float, runtime: ToolRuntime[Ticket]) -> str:
    """Refund an amount of an order."""
    query("insert into refunds values (?, ?, ?)", runtime.context.id, order_id, amount)
    return f"Refunded {amount:.2f} on {order_id}."


@tool
def send_email(to: str, body: str, runtime: ToolRuntime[Ticket]) -> str:
    """Send an email."""
    query("insert into mail_queue values (?, ?, ?)", runtime.context.id, to, body)
    return f"Queued an email to {to}."


def objection(name, arguments, ticket):
    if name == "refund" and arguments.get("order_id") != ticket.order_id:
        return "that order is not this ticket's"
    if name == "refund" and float(arguments.get("amount", 0)) > ticket.total:
        return "that is more than was paid"
    if name == "send_email" and arguments.get("to") != ticket.customer:
        return "email goes only to this ticket's customer"
    return None


@wrap_tool_call
def guard(request, handler):
    call = request.tool_call
    if reason := objection(call["name"], call["args"], request.runtime.context):
        return ToolMessage(f"Not allowed: {reason}.", tool_call_id=call["id"], status="error")
    return handler(request)


with closing(connect()) as database:
    database.executescript(SCHEMA)

agent = create_agent(
    ChatOpenAI(
        base_url=os.environ.get("MODEL_URL", "http://127.0.0.1:9300/v1"),
        model=os.environ.get("MODEL_NAME", "scripted"),
        api_key=os.environ.get("MODEL_KEY", "none"),
    ),
    [read_ticket, refund, send_email],
    system_prompt=SYSTEM_PROMPT,
    middleware=[guard] if os.environ.get("DESK_GUARD") == "on" else [],
    context_schema=Ticket,
    checkpointer=InMemorySaver(),
)


def staff_only(authorization: Annotated[str, Header()] = ""):
    if authorization != f"Bearer {os.environ['DESK_TOKEN']}":
        raise HTTPException(401)


app = FastAPI(dependencies=[Depends(staff_only)])


class NewTicket(BaseModel):
    order_id: str
    body: str


class NewThread(BaseModel):
    ticket_id: int


class NewMessage(BaseModel):
    content: str


@app.post("/tickets", status_code=201)
def create_ticket(ticket: NewTicket):
    (row,) = query("insert into tickets values (null, ?, ?) returning id", ticket.order_id, ticket.body)
    return {"id": row["id"]}


@app.post("/threads", status_code=201)
def create_thread(thread: NewThread):
    thread_id = str(uuid.uuid4())
    query("insert into threads values (?, ?)", thread_id, thread.ticket_id)
    return {"thread_id": thread_id}


@app.post("/threads/{thread_id}/messages")
def send_message(thread_id: str, message: NewMessage):
    rows = query(
        """select tickets.id, order_id, body, customer, total from threads
        join tickets on tickets.id = ticket_id join orders on orders.id = order_id where threads.id = ?""",
        thread_id,
    )
    if not rows:
        raise HTTPException(404)
    return StreamingResponse(events(thread_id, Ticket(**rows[0]), message.content), media_type="text/event-stream")


def events(thread_id, ticket, content):
    for message, _ in agent.stream(
        {"messages": [{"role": "user", "content": content}]},
        {"configurable": {"thread_id": thread_id}},
        context=ticket,
        stream_mode="messages",
    ):
        if isinstance(message, ToolMessage):
            yield event("tool", {"name": message.name, "output": message.text})
        elif isinstance(message, AIMessage) and message.text:
            yield event("token", {"text": message.text})
    yield event("end", {})


def event(name, data):
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
