import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.imaging.dicom.multipart import Parts
from lungmark.problems import Invalid

CONTENTS = st.lists(st.sampled_from([b"\r\n", b"--", b"\r\n--edg", b"\0", b"DICM"])).map(b"".join)


@given(
    contents=st.lists(CONTENTS, min_size=1, max_size=4), size=st.integers(1, 200), short_by=st.integers(0, 40)
)
def test_files_come_back_whole_in_any_chunks_or_the_body_is_refused(
    tmp_path_factory, contents, size, short_by
):
    kind, files = (
        "multipart/form-data; boundary=edge",
        [("files", (f"é/{n}", each)) for n, each in enumerate(contents)],
    )
    request = httpx2.Request(
        "POST", "/", data={"note": "no file"}, files=files, headers={"Content-Type": kind}
    )
    body = request.read()[: -short_by - 3 if short_by else None]
    parts = Parts(kind, tmp_path_factory.mktemp("parts"))
    found = [each for at in range(0, len(body), size) for each in parts.write(body[at : at + size])]
    if short_by:
        with pytest.raises(Invalid, match="cut short"):
            parts.finish()
    else:
        parts.finish()
        assert [("files", (each.name, each.path.read_bytes())) for each in found] == files
