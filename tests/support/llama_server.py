"""The scripted model behind llama.cpp's server. The shapes are from its tools/server sources."""

import json
from urllib.parse import urlsplit

from tests.support.model_server import Handler, ModelServer

LOADING = {"error": {"message": "Loading model", "type": "unavailable_error", "code": 503}}
NO_EMBEDDINGS = {"error": {"code": 501, "message": "This server does not support embeddings."}}


class LlamaHandler(Handler):
    def do_GET(self):
        owner = self.server.owner
        if owner.loading:
            return self._send(LOADING, 503)
        meta = {"n_ctx": owner.window, "n_ctx_train": 131072, "n_params": owner.parameters, "size": 1000}
        listed = [{"id": name, "owned_by": "llamacpp", "meta": meta} for name in owner.models]
        props = {
            "default_generation_settings": {"n_ctx": owner.window, "params": {"temperature": 0.800000011}},
            "modalities": {"vision": "vision" in owner.capabilities},
            "model_path": owner.path,
            "chat_template": owner.template,
            "chat_template_caps": {"supports_tools": "tools" in owner.capabilities},
        }
        page = {"/v1/models": {"data": listed}, "/props": props}.get(urlsplit(self.path).path)
        return self._send(page or {"error": {"message": "File Not Found"}}, 200 if page else 404)

    def do_POST(self):
        owner = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "headers": dict(self.headers)}
        if owner.loading:
            return self._send(LOADING, 503)
        if self.path != "/v1/embeddings":
            return self._chat(owner, request)
        if not owner.embeds:
            return self._send(NO_EMBEDDINGS, 501)
        owner.embedding_requests.append(request)
        vectors = [owner.embed(request["model"], text) for text in request["input"]]
        return self._send({"data": [{"index": at, "embedding": each} for at, each in enumerate(vectors)]})

    def _chat(self, owner, request):
        reply = owner.next_reply(request)
        if reply.status != 200:
            return self._send({"error": {"message": reply.content}}, reply.status)
        chunks = self._openai_chunks(reply)
        if request.get("timings_per_token"):
            timings = {"cache_n": 60, "prompt_n": 40, "predicted_n": 10, "predicted_per_second": 12.34}
            chunks = [chunk | {"timings": timings | reply.counts} for chunk in chunks]
        if request.get("return_progress"):
            start = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": None}}]}
            chunks.insert(0, start | {"prompt_progress": {"total": 100, "cache": 60, "processed": 80}})
        return self._send_events(chunks)


class LlamaServer(ModelServer):
    def __init__(self):
        super().__init__(LlamaHandler)
        self.models, self.path, self.template = ["local"], "/models/local.gguf", "{{ messages }}"
        self.window, self.parameters = 8192, 8_000_000_000
        self.loading = self.embeds = False
        self.embedding_requests = []
