"""A model that follows a script, in the four protocols that the agents' clients speak.

Its own count of requests and tokens is what the log is compared with.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBTASK = "the-subtask"  # the whole prompt of a subagent
INPUT, CACHED = 1000, 400  # of every request; tokens that are read from the cache do not count


@dataclass
class Step:
    """One answer: a call of a tool, an error, or with neither the turn's last words."""

    tool: str = ""
    arguments: dict | str = field(default_factory=dict)
    output: int = 50
    status: int = 200
    hangs: bool = False
    namespace: str | None = None
    error: tuple[str, str] | None = None  # its kind and message, in place of the status's own
    headers: dict = field(default_factory=dict)
    cached_for_an_hour: int = 0  # tokens, of those that it writes to the cache


class ModelServer(ThreadingHTTPServer):
    def __init__(self, listener):
        super().__init__(listener.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self.play()
        self.serial = 0

    def play(self, *steps, subagent=()):
        """Start counting anew. An error or a hang repeats for ever."""
        self.steps, self.subagent_steps = list(steps), list(subagent)
        self.requests = []
        self.tokens = 0
        self.is_hanging = False
        self.delay = 0  # seconds that an answer takes

    def next_step(self, request):
        with self.lock:
            self.serial += 1
            self.requests.append(request)
            steps = self.subagent_steps if is_from_a_subagent(request) else self.steps
            step = Step()
            if steps and request.get("tools"):  # or it asks for a title, or the like
                step = steps[0]
                if step.status == 200 and not step.hangs:
                    del steps[0]
            if step.status == 200 and not step.hangs:
                self.tokens += INPUT + step.output
            return step, f"{self.serial:04}"

    def await_subagent(self, request):
        """An error ends the session, so it waits until a subagent has had its answers."""
        is_last = self.steps and self.steps[0].status != 200
        if is_last and not is_from_a_subagent(request):
            for _ in range(600):
                if not self.subagent_steps or self.closing.wait(0.05):
                    return

    def handle_error(self, *_):
        """A client that is stopped drops its connection."""


def is_from_a_subagent(request):
    messages = request.get("messages") or request.get("input") or request.get("contents") or []
    for message in messages:
        content = message.get("content") or message.get("parts") or []
        if message.get("role") == "user":
            parts = [{"text": content}] if isinstance(content, str) else content
            if any(SUBTASK in part.get("text", "") for part in parts):
                return True
    return False


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_json(404, {})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = next((each for end, each in PROTOCOLS.items() if path.endswith(end)), None)
        if not speak:
            return self.send_json(404, {})
        self.server.closing.wait(self.server.delay)
        self.server.await_subagent(request)
        step, id = self.server.next_step(request)
        if step.hangs:
            self.server.is_hanging = True
            return self.server.closing.wait(120)
        if step.status != 200:
            kind, message = step.error or ERRORS[step.status]
            error = {"type": kind, "code": step.status, "message": message}
            if step.error:
                del error["code"]  # Codex reads no error whose code is a number
            return self.send_json(step.status, {"type": "error", "error": error}, step.headers)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        for name, content in step.headers.items():
            self.send_header(name, content)
        self.end_headers()
        for event in speak(step, id, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if speak is chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def send_json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        for name, content in (headers or {}).items():
            self.send_header(name, content)
        self.end_headers()
        self.wfile.write(data)


ERRORS = {
    400: ("invalid_request_error", "The request is malformed"),
    401: ("authentication_error", "The key is wrong"),
    429: ("rate_limit_error", "Slow down"),
    500: ("api_error", "Something broke"),
}


def anthropic(step, id, request):
    """The true output count comes only at the end, as it does from the real service."""
    usage = {
        "input_tokens": INPUT - 300,
        "cache_creation_input_tokens": 300,
        "cache_creation": {
            "ephemeral_5m_input_tokens": 300 - step.cached_for_an_hour,
            "ephemeral_1h_input_tokens": step.cached_for_an_hour,
        },
        "cache_read_input_tokens": CACHED,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if step.tool:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if step.tool else "end_turn"},
            "usage": {"output_tokens": step.output},
        },
        {"type": "message_stop"},
    ]


def responses(step, id, request):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done."}],
    }
    if isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "name": step.tool, "input": step.arguments}
    elif step.tool:
        item = {"type": "function_call", "name": step.tool, "arguments": json.dumps(step.arguments)}
    item |= {"id": f"item_{id}", "call_id": f"call_{id}", "namespace": step.namespace}
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": step.output,
        "total_tokens": INPUT + CACHED + step.output,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]


def chat_completions(step, id, request):
    delta = {"role": "assistant", "content": "Done."}
    if step.tool:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "model": request["model"]}
    usage = {
        "prompt_tokens": INPUT + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": step.output,
        "total_tokens": INPUT + CACHED + step.output,
    }
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step.tool else "stop"}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [last], "usage": usage},
    ]


def gemini(step, id, request):
    part = {"text": "Done."}
    if step.tool:
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    usage = {
        "promptTokenCount": INPUT + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": step.output,
        "totalTokenCount": INPUT + CACHED + step.output,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage, "responseId": id}]


PROTOCOLS = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat_completions,
    ":streamGenerateContent": gemini,
}
