"""What Claude Code and Codex print about the tokens that they use."""

import json

MODEL = {
    "inputTokens": 10,
    "outputTokens": 200,
    "cacheCreationInputTokens": 3000,
    "cacheReadInputTokens": 90000,
    "costUSD": 0.25,
}


RESULT = {
    "type": "result",
    "usage": {"input_tokens": 1},
    "modelUsage": {"big": MODEL, "small": MODEL},
}


def message(id, tokens):
    return {"type": "assistant", "message": {"id": id, "usage": {"output_tokens": tokens}}}


def turn(tokens):
    return {
        "type": "turn.completed",
        "usage": {"input_tokens": tokens, "cached_input_tokens": 900, "output_tokens": 5},
    }


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)
