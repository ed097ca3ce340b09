import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from wavelens.project import Project
from wavelens.unattended import download
from wavelens.unattended.inbox import waiting_files
from wavelens.unattended.state import State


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

    monkeypatch.setattr(download, "PAUSES_S", (0, 0, 0))
    monkeypatch.setattr(download, "SILENCE_S", 0.3)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://user:secret@127.0.0.1:{server.server_port}/46097.txt?token=secret"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_is_retried_and_delivered_only_when_it_changes(provider, tmp_path):
    project, state = Project(tmp_path), State()

    def delivered(*answers):
        provider.answers = list(answers)
        assert download.download_labels(project, (provider.url,), state) == []
        files = waiting_files(project)
        return [(file.name[-9:], file.read_text(), file.unlink())[:2] for file in files]

    assert delivered(503, "hang", "first") == [("46097.txt", "first")]
    assert delivered("first") == []
    assert delivered("second") == [("46097.txt", "second")]


def test_a_failure_is_reported_without_its_secrets(provider, tmp_path):
    provider.answers = [404]
    failures = download.download_labels(Project(tmp_path), (provider.url,), State())
    assert failures == ["Could not download 127.0.0.1/46097.txt: HTTP 404."]
