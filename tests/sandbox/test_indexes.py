"""Set-up's way to the operator's indexes. Every server here is the test's own, on the loopback."""

import base64
import io
import os
import zipfile

import pytest
from uv import find_uv_bin

from citriage.errors import InputError
from citriage.sandbox.grants import Grant, grant_for
from citriage.sandbox.indexes import VARIABLES, IndexSettings
from support.labs import open_tree, recipe_of, said
from support.pages import Pages
from support.repos import Repo

pytestmark = pytest.mark.needs("bwrap", "curl")

WHEEL = "tiny-1-py3-none-any.whl"
SETTINGS = {
    ".config/pip/pip.conf": """
        [global]
        index_url = https://me:marked-pip@py.example/simple
        client-cert = /marked.pem
        [install]
        extra-index-url =
            https://marked-token@more.example:8443/simple
    """,
    ".config/uv/uv.toml": '[[index]]\nurl = "https://me:marked@uv@uv.example/simple"\n',
    ".npmrc": """
        @shop:registry=https://js.example/
        //js.example/:_authToken=marked-npm
        _auth=marked
    """,
    ".cargo/config.toml": """
        [registries.shop]
        index = "sparse+https://rs.example/"
        token = "marked"
    """,
    ".m2/settings.xml": """
        <settings xmlns="http://maven.example/SETTINGS/1.0.0">
          <mirrors><mirror><id>shop</id><url>https://java.example/</url><mirrorOf>*</mirrorOf></mirror></mirrors>
          <servers><server><id>shop</id><password>marked-maven</password></server></servers>
          <profiles><profile><id>p</id><properties><passphrase>marked</passphrase></properties></profile></profiles>
        </settings>
    """,
    ".netrc": "machine git.example login me password marked-git\nmachine other.example login me password marked\n",
}


@pytest.fixture(autouse=True)
def operator(tmp_path, monkeypatch):
    """The operator's home folder, with none of this machine's own settings."""
    named = ("XDG_CONFIG_HOME", "CARGO_HOME", "PIP_CONFIG_FILE", "NETRC")
    for name in [
        name
        for name in os.environ
        if VARIABLES.fullmatch(name) or name.lower().endswith("_proxy") or name in named
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "operator"))
    return Repo(tmp_path / "operator")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"a.txt": ""})


def wheel(name="tiny"):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}.py", "print(__file__)")
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")
    return content.getvalue()


def test_pip_installs_from_the_operators_index_into_a_private_home(repo, monkeypatch):
    with Pages({"/simple/tiny/": f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), f"/{WHEEL}": wheel()}) as index:
        monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("//", "//me:marked@") + "/simple")
        with open_tree(repo, recipe_of(setup=["pip install tiny"], test="true"), lend=False) as tree:
            assert said(tree, "python -m tiny").startswith("/ci/home/")
            assert tree.run(f"curl -s {index.url}").exit_code == 7
    assert {call.headers.get("authorization") for call in index.calls} == {None}


@pytest.mark.parametrize(("name", "lend"), [("pip", False), ("pluggy", True)])
def test_another_version_takes_the_place_of_a_package_that_is_only_lent(repo, name, lend):
    """The machine's own copy is read-only here, so an attempt to remove it would fail."""
    repo.commit("Add a wheel", {f"{name}-1-py3-none-any.whl": wheel(name)})
    with open_tree(repo, recipe_of(setup=["pip install --no-index *.whl"], test="true"), lend=lend) as tree:
        assert tree.setup_failure is None
        assert said(tree, f"python -c 'import {name}'").startswith("/ci/home/.local/python/")


def test_a_folder_of_wheels_is_shown(repo, operator, monkeypatch):
    (operator.path / "tools").mkdir()
    (operator.path / "tools/uv").symlink_to(find_uv_bin())
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{operator.path}/tools")
    operator.write(
        {
            f"wheels/{WHEEL}": wheel(),
            ".config/uv/uv.toml": f'no-index = true\nfind-links = ["{operator.path}/wheels"]',
        }
    )
    with open_tree(repo, recipe_of(setup=["uv pip install --system tiny"], test="true"), lend=False) as tree:
        assert said(tree, "python -m tiny").startswith("/ci/home/")


@pytest.mark.parametrize("how", ["", "--proxytunnel"])
def test_the_proxy_reaches_the_index_and_no_other_service(repo, monkeypatch, how):
    with Pages({"/a?b": b"index"}) as index, Pages({"/": b"private"}) as service:
        monkeypatch.setenv("npm_config_registry", index.url)
        with open_tree(repo) as tree:
            curl = f"curl -sf --noproxy '' {how}"
            assert said(tree, f"{curl} {index.url}/a?b", network=True) == "index"
            assert tree.run(f"curl -s {service.url}", network=True).exit_code == 7
            for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
                done = tree.run(f"{curl} http://{host}:{service.port}/", network=True)
                assert (done.exit_code > 0, "which is this machine" in done.output) == (True, True)
    assert service.calls == []


def test_the_proxy_answers_nonsense_clearly(repo):
    sending = (
        "exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf '%s\\r\\n\\r\\n' \"$LINE\" >&3; head -n1 <&3"
    )
    with open_tree(repo) as tree:
        for line in ("hello", "GET / HTTP/1.1", "CONNECT localhost:port HTTP/1.1"):
            assert said(tree, sending, env={"LINE": line}, network=True) == "HTTP/1.1 400 Bad Request"


def test_the_operators_proxy_is_used_and_its_login_stays_outside(repo, monkeypatch):
    with Pages({}) as index, Pages({f"{index.url}/": b"by proxy"}) as upstream:
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        monkeypatch.setenv("http_proxy", upstream.url.replace("//", "//me:marked@"))
        with open_tree(repo) as tree:
            assert (
                said(tree, f"curl -s --noproxy '' {index.url}/; ! env | grep marked", network=True)
                == "by proxy"
            )
    assert (
        upstream.calls[0].headers["proxy-authorization"] == f"Basic {base64.b64encode(b'me:marked').decode()}"
    )


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_settings_come_along_without_their_credentials(operator, saved):
    operator.write(SETTINGS)
    operator.write({name: saved((operator.path / name).read_text()).encode() for name in SETTINGS})
    settings = IndexSettings.read(Grant())
    assert "marked" not in str([*settings.files.values()])
    hosts = {(f"{name}.example", 443) for name in ("py", "uv", "js", "rs", "java")} | {("more.example", 8443)}
    assert settings.egress().trusted >= hosts


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".config/pip/pip.conf", "[global]\nproxy = http://proxy.example:81"),
        (".npmrc", "proxy=null\nhttps-proxy=http://proxy.example:81"),
        (".cargo/config.toml", '[http]\nproxy = "http://proxy.example:81"'),
        (
            ".m2/settings.xml",
            "<s><proxies><proxy><host>proxy.example</host><port>81</port></proxy></proxies></s>",
        ),
    ],
)
def test_a_proxy_named_in_one_tools_settings_serves_all(operator, file, text):
    operator.write({file: text})
    settings = IndexSettings.read(Grant())
    assert settings.egress().proxies == dict.fromkeys(("http", "https"), "http://proxy.example:81")
    assert "proxy.example" not in str([*settings.files.values()])


def test_a_grant_brings_the_logins_of_its_hosts_alone(operator):
    operator.write(SETTINGS)
    settings = IndexSettings.read(
        Grant(hosts=("PY.example", "js.example", "java.example", "git.example:8443"))
    )
    assert set(settings.secrets()) == {"marked-pip", "marked-npm", "marked-maven", "marked-git"}
    assert str([*settings.files.values()]).count("marked") == 4


def test_granted_credentials_serve_set_up_and_reach_no_check_or_output(
    repo, operator, citriage_home, monkeypatch
):
    operator.write({".netrc": "machine 127.0.0.1 login me password marked-word\n"})
    monkeypatch.setenv("SHOP_KEY", "marked-key")
    with Pages({"/": b"private\n"}) as index:
        grant = f'["{repo.path}/"]\nhosts = ["127.0.0.1:{index.port}"]\nvariables = ["SHOP_KEY"]'
        (citriage_home / "grants.toml").write_text(grant)
        with open_tree(
            repo,
            recipe_of(setup=[f"curl -sn {index.url}; echo $SHOP_KEY; cut -d' ' -f6 ~/.netrc"], test="true"),
        ) as tree:
            assert tree.setup_output == "private\n[redacted]\n[redacted]\n"
            assert said(tree, "cat ~/.netrc; echo $SHOP_KEY") == ""
    assert index.calls[0].headers["authorization"] == f"Basic {base64.b64encode(b'me:marked-word').decode()}"
    assert grant_for(str(operator.path)) == Grant()


@pytest.mark.parametrize(
    ("text", "reason"), [("[a]\nhost = []", "host: Extra inputs"), ("[a", "line 1|end of document")]
)
def test_a_bad_grants_file_is_named(citriage_home, text, reason):
    (citriage_home / "grants.toml").write_text(text)
    with pytest.raises(InputError, match=f"grants.toml: .*({reason})"):
        grant_for("a")


def test_bad_settings_are_named_and_not_quoted(operator):
    operator.write({".config/pip/pip.conf": "index-url = https://me:marked@py.example"})
    with pytest.raises(InputError, match=r"cannot read the settings in .*pip\.conf$"):
        IndexSettings.read(Grant())
