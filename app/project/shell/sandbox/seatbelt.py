"""Seatbelt, the sandbox of macOS."""

from dataclasses import dataclass

from .interface import Layout, Wrapper
from .places import private_temp

# The last rule that matches decides. Every rule on files names the same operations, so that this holds.
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow mach-lookup (global-name "com.apple.bsd.dirhelper"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/ttys"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))"""
_READ = "(allow file-read-data (subpath {0}))"
_WRITE = "(allow file-read-data file-write* (subpath {0}))"
_HIDE = "(deny file-read-data file-write* (subpath {0}))"
_KEEP = "(deny file-write* (subpath {0}))"
_KEEP_IN_PLACE = "(deny file-write* (literal {0}))"
_CONNECT = '(allow network-outbound (remote tcp "localhost:{0}"))'
_LISTEN = '(allow network-bind network-inbound (local tcp "localhost:*"))'
_SOCKETS = (
    "(allow network-bind network-inbound (local unix-socket (subpath {0})))"
    "(allow network-outbound (remote unix-socket (subpath {0})))"
)


@dataclass(frozen=True)
class Seatbelt:
    program: str = "/usr/bin/sandbox-exec"
    name = "Seatbelt"
    filters_ports = True

    def wrap(self, layout: Layout) -> Wrapper:
        temp = private_temp(layout.root)
        rules = [
            *((place, _READ) for place in layout.readable),
            *((place, _HIDE) for place in layout.hidden),
            *((place, _WRITE) for place in (layout.root, layout.cache, temp, *layout.git.folders)),
            (temp, _SOCKETS),
            *((place, _KEEP_IN_PLACE) for place in layout.git.folders),
            *((place, _KEEP) for place in layout.git.controls),
        ]
        rules.sort(key=lambda rule: len(rule[0].parts))
        # Paths are parameters, so that no name of a folder is read as part of the profile.
        lines = [rule.format(f'(param "PATH{number}")') for number, (_, rule) in enumerate(rules)]
        lines += [_CONNECT.format(port) for port in layout.link.ports]
        lines += [_LISTEN] * layout.link.may_listen
        parameters = [f"-DPATH{number}={place}" for number, (place, _) in enumerate(rules)]
        profile = "\n".join([_BASE, *lines])
        return Wrapper([self.program, "-p", profile, *parameters, "--"], {"TMPDIR": str(temp)})

    def network_holder(self) -> list[str]:
        return []
