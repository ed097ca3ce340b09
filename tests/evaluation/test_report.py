import pandas as pd

from wavelens.evaluation.report import Section, cells, save_sections, write_report


def test_a_page_holds_its_figures_and_keeps_text_as_text(tmp_path):
    (tmp_path / "figure.png").write_bytes(b"PNG")
    table = cells(pd.DataFrame({"count": [3], "error": [0.12345]}, ["<script>x</script>"]))
    save_sections([Section("Errors", "a < b", "figure.png", [table])], tmp_path)
    card = {"simulated": True, "data_hash": "abc", "settings": {"start_from": "<img src=x>"}}
    write_report(tmp_path, "title", card, "Promoted", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    for expected in ("base64,UE5H", "<td>3</td><td>0.123</td>", "&lt;script&gt;", "is simulated"):
        assert expected in page
    assert "<script" not in page
    assert "<img src=x" not in page
