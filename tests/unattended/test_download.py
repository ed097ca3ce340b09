import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from wavelens.project import Project
from wavelens.unattended import download
from wavelens.unattended.inbox import waiting_files


@pytest.fixture
def provider(monkeypatch):
    """A local server that gives its `answers` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = server.answers.pop(0)
            if answer == "hang":
                time.sleep(0.6)
                return
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(str(answer).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(download, "SILENCE_S", 0.3)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://user:secret@127.0.0.1:{server.server_port}/46097.txt?token=secret"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def download_all(provider, folder, *answers):
    from wavelens.flows import retraining  # only once Prefect has its server's address

    provider.answers = list(answers)
    return retraining.download_all(Project(folder), (provider.url,))


def test_a_download_is_retried_and_delivered_only_when_it_changes(server, provider, tmp_path):
    def delivered(*answers):
        assert download_all(provider, tmp_path, *answers) == []
        files = waiting_files(Project(tmp_path))
        return [(file.name[-9:], file.read_text(), file.unlink())[:2] for file in files]

    assert delivered(503, "hang", "first") == [("46097.txt", "first")]
    assert delivered("first") == []
    assert delivered("second") == [("46097.txt", "second")]


def test_a_lasting_failure_is_reported_at_once_and_without_its_secrets(server, provider, tmp_path):
    failures = download_all(provider, tmp_path, 404, "never asked for")
    assert failures == ["Could not download 127.0.0.1/46097.txt: HTTP 404."]
    assert provider.answers == ["never asked for"]
