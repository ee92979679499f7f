import os
import subprocess
import sys
from pathlib import Path

from app.services.codebase_indexer import search_codebase

REPOSITORY = Path(__file__).parents[2]
KEY = "-----BEGIN RSA PRIVATE " + "KEY-----\n" + "A" * 64 + "\n"
SHOP = {
    "shop/cart.py": "import math\n\n\nclass ShoppingCart:\n"
    "    def total_price(self):\n        return sum(self.items)\n",
    "shop/network.py": "RETRY_LIMIT = 3\n\n\n"
    "def fetchWithBackoff(url):\n    return download(url, RETRY_LIMIT)\n",
    "README.md": "A small store.\n",
}


def found(query, k=5):
    return [document.metadata["source"] for document in search_codebase(query, k)]


def functions(name, count):
    return "".join(f"def {name}_{number}():\n    return {number}\n\n\n" for number in range(count))


def start_python(code, **options):
    """A new process in the current folder that can import the checkout."""
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    return subprocess.Popen([sys.executable, "-P", "-c", code], env=environment, text=True, **options)


def run_python(code):
    with start_python(code, stdout=subprocess.PIPE) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output.strip()


def stored_texts(result):
    """What Chroma itself holds."""
    import chromadb

    (folder,) = result.folder.glob("vectors-*")
    with chromadb.PersistentClient(folder, chromadb.Settings(_env_file=None)) as client:
        collection = client.get_collection("code", embedding_function=None)
        rows = collection.get(include=["documents", "embeddings"])
    assert len(rows["embeddings"]) == len(rows["documents"])
    return rows["documents"]


def snapshot(folder):
    return {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")
    }
