"""pnpm refuses a `node_modules` that was made with another store, though the files in it are complete.

So its record names the sandbox's store while an install runs, and the user's store afterwards.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..environment import up_to
from .commands import Download
from .registries import Config

# The script runs inside the sandbox, because a command can turn the record into a link to any file.
_SCRIPT = r"""
theirs=$1 folders=$2 IFS='
'
shift 2
name_store() {
  for folder in $folders; do
    record="$folder/node_modules/.modules.yaml"
    [ -f "$record" ] || continue
    store=$(printf %s "$1" | sed 's/[|&\]/\\&/g')
    text=$(sed -E "/^ *\"?storeDir\"?:/s|/.*(/v[0-9]+)|$store\1|" "$record") || continue
    printf '%s\n' "$text" >"$record"
  done
}
trap 'name_store "$theirs"' EXIT
trap exit TERM
name_store "$npm_config_store_dir"
"$@"
"""


def pnpm_launcher(downloads: Sequence[Download], configs: Sequence[Config], root: Path) -> tuple[str, ...]:
    starts = [Path(os.path.normpath(each.folder)) for each in downloads if each.manager == "pnpm"]
    folders = {str(place) for start in starts for place in up_to(root, start)}
    if not folders:
        return ()
    return "/bin/sh", "-fc", _SCRIPT, "sh", _users_store(configs, starts), "\n".join(sorted(folders))


def _users_store(configs: Sequence[Config], starts: Sequence[Path]) -> str:
    settings = [each for config in configs for each in (*config.project, *config.user)]
    for key, value in settings:
        if key.replace("-", "").replace("_", "").endswith("storedir"):
            return os.path.normpath(starts[0] / os.path.expanduser(value.strip("\"'")))  # noqa: PTH111
    usual = Path.home() / ("Library" if sys.platform == "darwin" else ".local/share")
    home = os.environ.get("PNPM_HOME") or Path(os.environ.get("XDG_DATA_HOME") or usual, "pnpm")
    return str(Path(home, "store"))
