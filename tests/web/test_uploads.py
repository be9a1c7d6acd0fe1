"""What the page says of an uploaded file."""

import base64

from fastapi.testclient import TestClient

import docsim
from docsim.web.app import Site, create_app
from tests.reading.test_pdf import pdf, prose


def test_the_page_names_pages_without_text(tmp_path, papers):
    index = docsim.Index.build(papers, tmp_path / "index")
    client = TestClient(create_app(Site(str(index.path), str(tmp_path))), "http://localhost:8000")
    form = {"file_name": "scan.pdf", "file": base64.urlsafe_b64encode(pdf(prose(0), [])).decode()}
    answer = client.post("/check", data=form)
    assert (answer.status_code, "scan.pdf: page 2 has no text layer" in answer.text) == (200, True)
