"""The user's own files: ls, cat, upload and download."""

import os

from harness import tree


def test_files_are_uploaded_listed_read_and_downloaded(user):
    binary = os.urandom(100_000)
    user.write({"word": "new\n", "data/a": "1", "data/sub/b": binary})
    user.jsub("upload", "word")
    assert user.json("upload", "data")["files"] == 2 and user.json("upload", "data")["files"] == 0
    assert user.jsub("cat", "word").stdout == "new\n"
    assert user.jsub("ls").stdout == "data\nword\n"
    assert [(entry["name"], entry["size"]) for entry in user.json("ls", "data/sub")] == [("b", len(binary))]
    user.jsub("download", "-r", "data", "copy")
    assert tree(user.project / "copy") == {"data/a", "data/sub/b"}
    assert (user.project / "copy/data/sub/b").read_bytes() == binary


def test_a_missing_file_is_an_error(user):
    for command in ["ls", "cat", "download"]:
        result = user.jsub(command, "absent", status=1)
        assert result.stdout == "" and "absent" in result.stderr
