"""A tiny registry on loopback, which serves packages in the formats of npm, PyPI, cargo, Go and Maven."""

import base64
import hashlib
import io
import json
import os
import re
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

_MANAGERS_VARIABLE = re.compile(r"(?i)(p?npm|yarn|bun|corepack|pip|uv|poetry|cargo|maven|xdg)_|go(?!root)")


class Registry:
    """Use it with `with`. `requests` holds each path that was asked for, and `logins` each login sent."""

    def __init__(self):
        self.files, self.requests, self.logins = {}, [], set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_npm(self, name, version="1.0.0", code="module.exports = 42", **fields):
        """The registry's address is `url`."""
        manifest = {"name": name, "version": version, **fields}
        path = f"/{name}/-/{name}-{version}.tgz"
        self.files[path] = _tar({"package/package.json": json.dumps(manifest), "package/index.js": code})
        digest = base64.b64encode(hashlib.sha512(self.files[path]).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": f"sha512-{digest}"}
        dist["shasum"] = hashlib.sha1(self.files[path]).hexdigest()
        versions = json.loads(self.files.get(f"/{name}", "{}")).get("versions", {})
        versions[version] = {**manifest, "dist": dist}
        times = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
        page = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self.files[f"/{name}"] = json.dumps(page).encode()

    def add_wheel(self, name, version="1.0.0", code="ANSWER = 42"):
        """The index's address is `url` + "/simple"."""
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        files = {
            f"{name}.py": code,
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
        wheel = self.files[f"/files/{file}"] = _zip(files)
        link = f'<a href="/files/{file}#sha256={hashlib.sha256(wheel).hexdigest()}">{file}</a>'
        self.files[f"/simple/{name}/"] = self.files.get(f"/simple/{name}/", b"") + link.encode()

    def add_crate(self, name):
        """The index's address is "sparse+" + `url` + "/index/". `name` has four letters or more."""
        manifest = f'[package]\nname = "{name}"\nversion = "1.0.0"\n'
        files = {"Cargo.toml": manifest, "src/lib.rs": "pub const ANSWER: u8 = 42;"}
        crate = _tar({f"{name}-1.0.0/{path}": text for path, text in files.items()})
        entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
        entry["cksum"] = hashlib.sha256(crate).hexdigest()
        self.files["/index/config.json"] = json.dumps({"dl": f"{self.url}/crates"}).encode()
        self.files[f"/index/{name[:2]}/{name[2:4]}/{name}"] = json.dumps(entry).encode()
        self.files[f"/crates/{name}/1.0.0/download"] = crate

    def add_go_module(self, name):
        """The module is `example.test/` + `name`, and the proxy's address is `url`."""
        module = f"example.test/{name}"
        files = {"go.mod": f"module {module}\n", "answer.go": f"package {name}\nconst Answer = 42\n"}
        versions = f"/{module}/@v"
        self.files[f"{versions}/list"] = b"v1.0.0\n"
        self.files[f"{versions}/v1.0.0.info"] = b'{"Version": "v1.0.0"}'
        self.files[f"{versions}/v1.0.0.mod"] = files["go.mod"].encode()
        self.files[f"{versions}/v1.0.0.zip"] = _zip(
            {f"{module}@v1.0.0/{path}": files[path] for path in files}
        )

    def add_pom(self, name):
        """The artifact is `test:` + `name` + `:1`, and the repository's address is `url`."""
        names = f"<groupId>test</groupId><artifactId>{name}</artifactId><version>1</version>"
        pom = (
            f"<project><modelVersion>4.0.0</modelVersion>{names}<packaging>pom</packaging></project>".encode()
        )
        self.files[f"/test/{name}/1/{name}-1.pom"] = pom
        self.files[f"/test/{name}/1/{name}-1.pom.sha1"] = hashlib.sha1(pom).hexdigest().encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server.registry, unquote(urlsplit(self.path).path)
        registry.requests.append(path)
        registry.logins.update(self.headers.get_all("Authorization", []))
        body = registry.files.get(path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html" if path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def _tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def _zip(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return packed.getvalue()


def new_user(folder, monkeypatch):
    """An empty home, and none of the developer's settings for package managers."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    for name in filter(_MANAGERS_VARIABLE.match, list(os.environ)):
        monkeypatch.delenv(name)
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={folder}")  # Java does not read HOME.
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    return folder
