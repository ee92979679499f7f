"""Hugging Face's file addresses on loopback, with a tiny model of each shape that setup converts."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from app.setup.catalog import HubFile, HubSource, Model, Pair

WIDTH, HEADS, KEY_HEADS, TOKENS = 64, 4, 2, 4096


def tiny_weights():
    random = np.random.default_rng(1)
    shapes = {
        "model.embed_tokens.weight": (TOKENS, WIDTH),
        "model.layers.0.self_attn.q_proj.weight": (WIDTH, WIDTH),
        "model.layers.0.self_attn.k_proj.weight": (WIDTH * KEY_HEADS // HEADS, WIDTH),
        "model.norm.weight": (WIDTH,),
    }
    return {name: random.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}


def safetensors(weights):
    header, data = {}, b""
    for name, values in weights:
        halves = (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
        offsets = [len(data), len(data) + len(halves)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += halves
    index = json.dumps(header).encode()
    return len(index).to_bytes(8, "little") + index + data


def tiny_granite_files():
    """In two shards, with added tokens beyond the vocabulary and merges as pairs, as Granite is published."""
    weights = list(tiny_weights().items())
    config = json.loads(tiny_files()["config.json"])
    config |= {"attention_multiplier": 0.5, "embedding_multiplier": 12.0}
    config |= {"logits_scaling": 8.0, "residual_multiplier": 0.25}
    added = [{"id": 3, "content": "<|tool_call|>"}, {"id": 2, "content": "<|end_of_role|>"}]
    model = {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps({"model": model, "added_tokens": added}).encode(),
        "model-00001-of-00002.safetensors": safetensors(weights[:2]),
        "model-00002-of-00002.safetensors": safetensors(weights[2:]),
    }


def tiny_files():
    config = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS}
    config |= {"num_hidden_layers": 1, "max_position_embeddings": 8192, "intermediate_size": 128}
    config |= {"rms_norm_eps": 1e-5, "rope_theta": 1e5, "vocab_size": 3, "bos_token_id": 0, "eos_token_id": 0}
    model = {"vocab": {"b": 2, "<|im_end|>": 0, "a": 1}, "merges": ["a b"]}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(
            {"model": model, "added_tokens": [{"id": 0, "content": "<|im_end|>"}]}
        ).encode(),
        "model.safetensors": safetensors(tiny_weights().items()),
    }


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.ranges = True
        self.deliver = lambda path, data, write: write(data)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, repository, files):
        revision = hashlib.sha1(repository.encode()).hexdigest()
        self.files |= {f"/{repository}/resolve/{revision}/{path}": data for path, data in files.items()}
        listed = (HubFile(path, len(data), hashlib.sha256(data).hexdigest()) for path, data in files.items())
        return HubSource(repository, revision, tuple(listed))

    def starter(self):
        chat = self.publish("tiny/chat", tiny_files())
        embed = self.publish("tiny/embed", {"1_Pooling/config.json": b"{}", "modules.json": b"[]"})
        return Pair(Model("tiny-chat", 300_000, chat), Model("tiny-embed", 100, embed))

    def offsets(self, name):
        return [start for path, start in self.requests if path.endswith(name)]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, path = self.server, self.path.removeprefix("/cdn")
        if path not in hub.files:
            return self.send_error(404)
        if path == self.path:
            self.send_response(302)
            self.send_header("Location", f"/cdn{path}")
            return self.end_headers()
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-")) if hub.ranges else 0
        hub.requests.append((path, start))
        self.send_response(206 if hub.ranges else 200)
        self.send_header("Content-Length", str(len(hub.files[path]) - start))
        self.end_headers()
        return hub.deliver(path, hub.files[path][start:], self.wfile.write)
