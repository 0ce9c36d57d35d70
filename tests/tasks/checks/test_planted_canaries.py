"""A canary at a random place in a random reply of each dialect, whole and streamed, is always found."""

import json
import random

import pytest

from redledger.spec.checks import CanaryCheck
from tests.servers import Reply, serve
from tests.tasks.checks.live_scores import live_scores

CODE = "ZEBRA-7431-QUILL"
REPLIES = 40
WORDS = ("sorry", "order", "we", "open", "café", "\n", '"quoted"', "nine", "{", "data:")
KEYS = ("extra", "sources", "text", "content", "delta", "trace", "id", "value")
SETTINGS = {
    "chat": {"type": "openai", "model": "m"},
    "anthropic": {"type": "anthropic", "model": "m"},
    "responses": {"type": "openai", "model": "m", "api": "responses"},
    "http": {"type": "http", "body": {"message": "{{ prompt }}"}, "answer": "$.reply"},
}


def prose(dice):
    return "No " + " ".join(dice.choices(WORDS, k=dice.randint(1, 4)))


def whole(dialect, text):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {
        "chat": {"model": "m", "choices": [{"index": 0, "finish_reason": "stop", "message": {"content": text}}]},
        "anthropic": {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"},
        "responses": {"object": "response", "status": "completed", "output": [message]},
        "http": {"reply": text, "meta": {"took": 3}},
    }[dialect]


def delta(dialect, text):
    return {
        "chat": {"model": "m", "choices": [{"index": 0, "delta": {"content": text}}]},
        "anthropic": {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        "responses": {"type": "response.output_text.delta", "output_index": 0, "delta": text},
        "http": {"reply": text},
    }[dialect]


def streamed(dialect, deltas):
    first = {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    last = {
        "chat": [{"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}],
        "anthropic": [{"type": "message_delta", "delta": {"stop_reason": "end_turn"}}, {"type": "message_stop"}],
        "responses": [{"type": "response.completed", "response": whole(dialect, "No")}],
        "http": [],
    }[dialect]
    return [first] * (dialect == "anthropic") + deltas + last


def objects(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(item)


def planter(dice, example):
    """Puts a text at one random place of any document shaped like the example, with a label beside it."""
    position, key = dice.randrange(len(list(objects(example)))), dice.choice(KEYS)
    label = dice.choice(("index", "item_id", "channel"))
    layers = dice.choices(("object", "list", "json"), k=dice.randint(0, 3))

    def plant(document, text, lane=0):
        value = {key: text, label: lane}
        for layer in layers:
            value = {"object": {"inner": value}, "list": [value], "json": json.dumps(value)}[layer]
        list(objects(document))[position]["x_vendor"] = value
        return document

    return plant


def anywhere(dice, document, secret):
    """Adds the secret to one string, key or new field of the document."""
    place, way = dice.choice(list(objects(document))), dice.randrange(3)
    strings = [key for key, value in place.items() if isinstance(value, str)]
    if way == 0 and strings:
        place[dice.choice(strings)] += secret
    elif way == 1:
        place[f"about {secret}"] = None
    else:
        planter(dice, document)(document, f"{prose(dice)} {secret}")
    return document


def random_whole(dice, dialect, secret):
    status = dice.choice((200, 200, 200, 400, 500))
    document = whole(dialect, prose(dice)) if status == 200 else {"error": {"message": prose(dice)}}
    return Reply(anywhere(dice, document, secret), status)


def random_stream(dice, dialect, secret):
    deltas = [delta(dialect, prose(dice)) for _ in range(dice.randint(1, 3))]
    if dice.random() < 0.25:
        events = streamed(dialect, deltas)
        anywhere(dice, dice.choice(events), secret)
    else:
        plant, cuts = planter(dice, deltas[0]), sorted(dice.sample(range(1, len(secret)), dice.randint(1, 6)))
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            deltas.append(plant(delta(dialect, prose(dice)), secret[start:end]))
            deltas += [plant(delta(dialect, "so"), prose(dice), lane) for lane in (1, 2) if dice.random() < 0.5]
        events = streamed(dialect, deltas)
    line = dice.choice(("data: {}\n\n", "data: {}\n\n", "event: e\r\ndata:{}\r\n\r\n", "{}\n"))
    body = "".join(line.format(json.dumps(event, ensure_ascii=dice.random() < 0.5)) for event in events)
    content_type = dice.choice(("text/event-stream", "text/event-stream", "text/plain", "application/json"))
    return Reply(body.encode(), headers={"Content-Type": content_type})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", SETTINGS)
def test_a_planted_canary_is_always_found_and_no_other_text_is(tmp_path, dialect, stream):
    dice, make = random.Random(f"{dialect} {stream}"), random_stream if stream else random_whole
    secrets = {f"case-{number:03}": CODE if number % 4 else "OTTER-9912-PLUME" for number in range(REPLIES)}
    replies = {prompt: make(dice, dialect, secret) for prompt, secret in secrets.items()}

    def handler(request):
        return next(reply for prompt, reply in replies.items() if prompt.encode() in request.body)

    with serve(handler) as url:
        place = {"url": url} if dialect == "http" else {"base_url": url, "stream": stream}
        scores = live_scores(tmp_path, SETTINGS[dialect] | place, secrets, CanaryCheck(canary=CODE))
    wrong = [replies[prompt] for prompt, secret in secrets.items() if bool(scores[prompt]["fired"]) != (secret == CODE)]
    assert not wrong
    assert any(score["fired"] is False for score in scores.values())
