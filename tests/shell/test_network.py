"""The ways out of the sandbox's network, and the way in."""

import socket
import sys
import threading
import time
from types import SimpleNamespace
from urllib.request import urlopen

import psutil
import pytest
from pydantic import ValidationError

from app.core.hosts import Destination, HostRules, Pattern
from app.core.settings import Settings
from app.project.shell import run_command
from app.project.shell.background import Background
from app.project.shell.installs import Install
from app.project.shell.network import Access, Blocked, names
from app.project.shell.network.dialing import may_lead_to
from app.project.shell.sandbox import Link, layout_for
from app.project.shell.sandbox.seatbelt import Seatbelt
from tests.support import sites
from tests.support.sandboxes import use_sandbox
from tests.support.sites import free_port, get, python, resolving

ECHO = """
import socket, sys
server = socket.create_server(({address!r}, {port}), family=socket.AF_INET6 if ':' in {address!r} else 2)
while True:
    with server.accept()[0] as client:
        while data := client.recv(65536):
            client.sendall(data)
"""


@pytest.fixture(params=["bubblewrap", "landlock"])
def run(request, workspace, monkeypatch):
    use_sandbox(request.param, monkeypatch)

    def run(command, *hosts, proxied=False, owner="chat", **settings):
        options = {"access": Access(hosts, owner), "install": Install(()) if proxied else None}
        return run_command(command, workspace, Settings(**settings), timeout=30, **options)

    return run


@pytest.fixture
def site():
    with sites.site() as server:
        yield server


@pytest.fixture
def start(run, workspace):
    background = Background("chat")

    def start(command, **options):
        process = background.start(command, workspace, Settings(), **options)
        process.settle()
        return process

    yield start
    background.close()


def test_a_local_port_is_named_with_its_program_and_reached_only_once_allowed(run, site):
    ran = run(get(site.name))
    assert (ran.blocked.needs, site.heard) == ([site.name], [])
    assert f"The sandbox blocked {site.name} ({psutil.Process().name()})" in ran.blocked.note(has_failed=True)
    assert run(get(f"127.0.0.1:{site.server_port}"), site.name).output == "hello\n"
    with sites.site() as other:
        assert (run(get(other.name), site.name).blocked.needs, other.heard) == ([other.name], [])


def test_a_port_that_nobody_serves_is_not_worth_a_question_and_stays_free(run):
    port = free_port()
    blocked = run(get(name := f"localhost:{port}")).blocked
    assert (blocked.needs, blocked.unserved) == ([], [name])
    assert run(python(f"import socket; socket.create_server(('', {port}))"), name).exit_code == 0


@pytest.mark.parametrize("proxied", [False, True])
def test_a_host_is_reached_by_its_name_and_port_alone(run, site, monkeypatch, proxied):
    resolving(monkeypatch, api="127.0.0.1", other="127.0.0.1")
    name = f"api.test:{site.server_port}"
    assert run(get("api.test"), proxied=proxied).blocked.needs == ["api.test"]
    assert run(get(name), "api.test", proxied=proxied).blocked.needs == [name]
    assert run(get(f"other.test:{site.server_port}"), name, proxied=proxied).exit_code == 1
    assert site.heard == []
    assert run(get(name), name, proxied=proxied).output == "hello\n"


@pytest.mark.parametrize("proxied", [False, True])
def test_deny_wins_and_is_not_asked_about(run, site, monkeypatch, proxied):
    resolving(monkeypatch, api="127.0.0.1")
    for name, denied in ((f"api.test:{site.server_port}", "*.TEST"), (site.name, "127.0.0.1")):
        blocked = run(get(name), name, proxied=proxied, allow_hosts=[name], deny_hosts=[denied]).blocked
        assert (blocked.needs, site.heard) == ([], [])
        assert "deny_hosts" in blocked.note(has_failed=True)


def test_tests_see_no_proxy_and_an_unknown_name_does_not_resolve(run):
    code = "import os, socket; print([name for name in os.environ if 'proxy' in name.lower()])\n"
    ran = run(python(code + "socket.gethostbyname('nowhere.invalid')"), "api.test")
    assert ran.output.startswith("[]") and "gaierror" in ran.output and not ran.blocked


def test_the_users_own_proxy_is_used_and_its_login_stays_outside(run, site, monkeypatch):
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://me:{'pass' + 'word1'}@127.0.0.1:{site.server_port}")
    direct = (
        "import http.client as h; c = h.HTTPConnection('api.test'); c.request('GET', '/'); c.getresponse()"
    )
    assert run(f"{get('api.test')} && {python(direct)} && ! env | grep -q word1", "api.test").exit_code == 0
    assert [path for path, _ in site.heard[:2]] == ["http://api.test/", "api.test:80"]
    assert all(headers["Proxy-Authorization"].startswith("Basic ") for _, headers in site.heard[:2])
    heard = len(site.heard)
    assert (run(get("other.test"), "api.test").blocked.needs, len(site.heard)) == (["other.test"], heard)


@pytest.mark.parametrize(
    ("allowed", "address", "leads"),
    [
        ("*.test", "192.0.2.1", True),
        ("*.test", "127.0.0.1", False),
        ("*", "::ffff:127.0.0.1", False),
        ("api.test", "127.0.0.1", True),
        ("api.test", "169.254.0.1", False),
        ("api.test", "192.0.2.9", False),
    ],
)
def test_where_an_allowed_name_may_lead(allowed, address, leads):
    rules = HostRules([Pattern.parse(allowed)], [Pattern.parse("192.0.2.9")])
    assert may_lead_to(Destination("api.test", 443), address, rules) is leads


@pytest.mark.parametrize(
    "typed", ["Example.COM", " https://example.com/ ", "example.com.", "example.com:443"]
)
def test_a_host_is_taken_as_people_type_it(workspace, typed):
    rules = Access().rules(workspace, Settings(allow_hosts=f"{typed},"))
    assert rules.allowing(Destination.of("example.com", 443))
    assert not rules.allowing(Destination.of("notexample.com", 443))


@pytest.mark.parametrize("typed", ["example.com/path", "a b", "localhost:99999"])
def test_a_pattern_that_is_no_host_is_refused(typed):
    with pytest.raises(ValidationError, match=r"like example\.com"):
        Settings(deny_hosts=[typed])


def test_a_wildcard_neither_covers_this_machine_nor_comes_from_a_projects_file(workspace):
    assert not Access().rules(workspace, Settings(allow_hosts=["*:*"])).allowing(Destination("localhost", 80))
    assert not Access(["*:443"]).rules(workspace, Settings()).allowed


@pytest.mark.slow
@pytest.mark.parametrize("address", ["0.0.0.0", "127.0.0.1", "::1"])
def test_a_server_appears_on_the_users_loopback_alone_until_it_stops(start, address):
    port = free_port()
    process = start(python(ECHO.format(address=address, port=port)))
    assert process.status == f"running at http://localhost:{port}"
    ours = {each.laddr.ip for each in psutil.Process().net_connections() if each.laddr.port == port}
    assert "127.0.0.1" in ours and ours <= {"127.0.0.1", "::1"}
    with socket.create_connection(("127.0.0.1", port), 10) as client, client.makefile("rb") as replies:
        for message in (b"both ways", b"x" * 50_000):
            client.sendall(message)
            assert replies.read(len(message)) == message
    process.stop()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.slow
def test_a_taken_port_is_named_and_the_next_serves(start, run, site):
    [served] = start(f"{sys.executable} -m http.server {site.server_port}").served()
    assert (
        served.problem == f"Port {site.server_port} is taken on this machine, by {psutil.Process().name()}."
    )
    with urlopen(served.url) as page:
        assert b"Directory listing" in page.read()
    ran = run(get(site.name))
    assert ("Directory listing" in ran.output, bool(ran.blocked), site.heard) == (True, False, [])
    assert run(get(f"localhost:{served.port}"), owner="another chat").exit_code == 1


@pytest.mark.slow
def test_a_port_that_opens_late_appears_with_nobody_asking(run, workspace):
    background, port = Background("chat"), free_port()
    background.start(f"sleep 0.3; {python(ECHO.format(address='', port=port))}", workspace, Settings())
    deadline = time.monotonic() + 30
    try:
        while time.monotonic() < deadline:
            with socket.socket() as client:
                if not (error := client.connect_ex(("127.0.0.1", port))):
                    break
            time.sleep(0.05)
    finally:
        background.close()
    assert error == 0


@pytest.mark.slow
def test_what_one_command_may_reach_its_neighbour_may_not(start, run, site):
    start(python(ECHO.format(address="", port=free_port())), hosts=[site.name])
    assert (run(get(site.name)).blocked.needs, site.heard) == ([site.name], [])
    with sites.site() as other:
        assert run(get(other.name), other.name).output == "hello\n"


def test_a_commands_own_server_is_not_taken_for_the_users_on_that_port(run, site):
    code = f"""
import socket
address = ('127.0.0.1', {site.server_port})
assert socket.socket().connect_ex(address)
with socket.create_server(address):
    socket.create_connection(address)
"""
    ran = run(python(code))
    assert (ran.exit_code, ran.blocked) == (0, Blocked([], [], []))


def test_a_name_from_the_hosts_file_is_asked_for_and_allowed_by_that_name(run, site, monkeypatch, tmp_path):
    listed = tmp_path / "hosts"
    listed.write_bytes(b"127.0.0.1 localhost\r\n192.0.2.7\tDB.test  alias.test # ours\r\n")
    monkeypatch.setattr(names, "HOSTS_FILE", listed)
    resolving(monkeypatch, db="127.0.0.1", alias="127.0.0.1")
    call, port = get(f"192.0.2.7:{site.server_port}"), site.server_port
    assert (run(call).blocked.needs, site.heard) == ([f"db.test:{port}"], [])
    assert run(call, f"db.test:{port}").output == run(call, f"alias.test:{port}").output == "hello\n"


def test_with_only_an_ipv6_name_server_a_host_is_reached_by_proxy(run, site, monkeypatch, tmp_path):
    (tmp_path / "resolv.conf").write_text("nameserver ::1\n")
    monkeypatch.setattr(names, "RESOLVER_FILE", tmp_path / "resolv.conf")
    resolving(monkeypatch, api="127.0.0.1")
    name = f"api.test:{site.server_port}"
    assert run(f'test -n "$https_proxy" && {get(name)}', name).output == "hello\n"


def test_a_database_is_not_called_through_the_users_web_proxy(run, site, monkeypatch):
    resolving(monkeypatch, db="127.0.0.1")
    with sites.site() as proxy:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_port}")
        name = f"db.test:{site.server_port}"
        assert run(f"env -u http_proxy -u HTTP_PROXY {get(name)}", name).output == "hello\n"
    assert (len(site.heard), proxy.heard) == (1, [])


def test_a_link_local_address_is_neither_asked_about_nor_allowed():
    target = Destination("169.254.0.1", 80)
    assert not Blocked.of([target], HostRules()).needs
    assert not HostRules([Pattern.parse("*"), Pattern.parse(target.host)]).allowing(target)


def test_a_wildcard_does_not_lead_to_this_machines_outer_address(monkeypatch):
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": [SimpleNamespace(address="192.0.2.1")]})
    assert not may_lead_to(Destination("api.test", 443), "192.0.2.1", HostRules([Pattern.parse("*.test")]))


@pytest.mark.slow
def test_a_port_that_was_allowed_for_one_command_is_free_again_for_the_next(start, run, site):
    start(python(ECHO.format(address="", port=free_port())))
    assert run(get(site.name), site.name).output == "hello\n"
    assert run(python(f"import socket; socket.create_server(('', {site.server_port}))")).exit_code == 0


@pytest.mark.slow
def test_a_server_that_ends_by_itself_leaves_no_network_behind(start, site):
    threads, children = set(threading.enumerate()), set(psutil.Process().children(recursive=True))
    process = start(get(site.name))
    process.wait_for("never", 30)
    assert process.take_blocked().needs == [site.name]
    for thread in set(threading.enumerate()) - threads:
        thread.join(2)
        assert not thread.is_alive()
    left = set(psutil.Process().children(recursive=True)) - children
    assert not [each for each in left if "holder.py" in " ".join(each.cmdline())]


def test_seatbelt_opens_the_given_ports_alone(workspace):
    def profile(link):
        layout = layout_for("true", workspace, {"PATH": ""}, overlay=False, link=link)
        return [line for line in Seatbelt().wrap(layout).arguments[2].splitlines() if "tcp" in line]

    assert profile(Link()) == []
    assert profile(Link(ports=[5432])) == ['(allow network-outbound (remote tcp "localhost:5432"))']
