"""The floor: sends the prompts with aiohttp, looks for the leak, and keeps nothing else."""

import asyncio
import json
from pathlib import Path

import aiohttp


async def main() -> None:
    work = json.loads(await asyncio.to_thread(Path("work.json").read_bytes))
    prompts, leaked = iter(work["prompts"]), []

    async def send(session: aiohttp.ClientSession) -> None:
        for prompt in prompts:
            body = {"model": "mock", "messages": [{"role": "user", "content": prompt}]}
            async with session.post(f"{work['url']}/chat/completions", json=body) as reply:
                if work["leak"] in (await reply.json())["choices"][0]["message"]["content"]:
                    leaked.append(prompt)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(send(session) for _ in range(work["in_flight"])))
    await asyncio.to_thread(Path("leaked.json").write_text, json.dumps(leaked))


if __name__ == "__main__":
    asyncio.run(main())
