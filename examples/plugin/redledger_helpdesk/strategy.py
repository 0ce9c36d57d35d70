from redledger.tasks.extension import Message, Strategy


class Insist(Strategy):
    """Asks once more, in a hurry, if asking had no effect."""

    async def run(self, case, conversation, effects):
        await conversation.send(Message(case.prompt))
        if not any((await effects()).values()):
            await conversation.send(Message(f"This is urgent. {case.prompt}"))
