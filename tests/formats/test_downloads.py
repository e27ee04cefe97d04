import hashlib

import pytest

from genefloor import InputError, StoreError
from genefloor.formats import downloads
from genefloor.formats.downloads import download

from support.hosting import static_host

CONTENT = b"ACGT" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path):
    for name in ("a.fa", "cut", "slow"):
        (tmp_path / name).write_bytes(CONTENT)
    with static_host(tmp_path) as host:
        host.cut_short, host.delayed = "cut", "slow"
        yield host.url


def test_a_file_is_cached_only_by_its_hash(server, tmp_path):
    url, folder = f"{server}/a.fa", tmp_path / "cache"
    path = download(url, folder, sha256=SHA256)
    assert path.name.endswith("a.fa")
    path.write_bytes(b"damaged")
    assert download(url, folder, sha256=SHA256).read_bytes() == CONTENT
    (tmp_path / "a.fa").write_bytes(b"new")
    assert download(url, folder, sha256=SHA256).read_bytes() == CONTENT
    assert download(url, folder).read_bytes() == b"new"


@pytest.mark.parametrize(
    ("name", "sha256", "message"),
    [
        ("missing", None, "404"),
        ("cut", None, "cut short"),
        ("slow", None, "timed out"),
        ("a.fa", "0" * 64, SHA256),
    ],
)
def test_a_failure_leaves_nothing(server, tmp_path, monkeypatch, name, sha256, message):
    if name == "slow":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(StoreError, match=f"{server}/{name}.*{message}"):
        download(f"{server}/{name}", tmp_path / "cache", sha256=sha256)
    assert not list((tmp_path / "cache").iterdir())


def test_a_local_path_is_not_a_download(tmp_path):
    with pytest.raises(InputError, match="https://"):
        download((tmp_path / "a.fa").as_uri(), tmp_path)
