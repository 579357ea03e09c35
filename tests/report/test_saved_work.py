import io
import zipfile

import pytest

from evenhand import InputError
from evenhand.definition import definition_from
from evenhand.report.saved_work import SavedWork, open_work
from evenhand.storage import files as stored_files

DEFINITION = definition_from({"data": "people.csv", "suite": "suite.yaml", "owner": "Risk"})
WORK = SavedWork(DEFINITION, {"people.csv": b"a,b\n", "suite.yaml": b"tests: []"})


def members():
    with zipfile.ZipFile(io.BytesIO(WORK.to_zip())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_work_opens_as_it_was_saved_even_when_zipped_again_in_a_folder():
    assert open_work(WORK.to_zip(), "work.zip") == WORK
    nested = {f"my work/{name}": content for name, content in members().items()}
    nested["__MACOSX/my work/._audit.yaml"] = b""
    assert open_work(zipped(nested), "work.zip") == WORK


def test_the_data_may_be_left_out_and_an_address_keeps_no_password():
    hosted = DEFINITION.model_copy(update={"model": "https://me:secret@models.example/a"})
    work = open_work(SavedWork(hosted, {"suite.yaml": b""}).to_zip(), "work.zip")
    assert work.definition.data == "people.csv"
    assert work.definition.model == "https://models.example/a"


@pytest.mark.parametrize("part", ["audit.yaml", "suite.yaml", "people.csv"])
def test_a_lacking_part_is_named(part):
    contents = members()
    del contents[part]
    with pytest.raises(InputError, match=f"work.zip lacks '{part}'"):
        open_work(zipped(contents), "work.zip")


def test_a_suite_may_be_left_out_only_of_a_zip_that_lists_its_files():
    without_suite = SavedWork(DEFINITION, {})
    assert open_work(without_suite.to_zip(), "work.zip") == without_suite
    with pytest.raises(InputError, match=r"work\.zip lacks 'suite\.yaml'"):
        open_work(zipped({"audit.yaml": members()["audit.yaml"]}), "work.zip")


def test_a_damaged_audit_is_named_with_its_zip():
    with pytest.raises(InputError, match=r"saved-audit\.json in work\.zip .* is damaged"):
        open_work(zipped(members() | {"saved-audit.json": b"{"}), "work.zip")


def test_no_zip_is_written_that_is_too_large_to_open():
    with pytest.raises(InputError, match="too large to open"):
        SavedWork(DEFINITION, {f"{number}.py": b"" for number in range(199)}).to_zip()


@pytest.mark.parametrize("path", ["../a.csv", "/a.csv", "b/../../a.csv", "..\\a.csv", "C:a.csv"])
def test_a_path_that_leaves_the_folder_is_named(path):
    with pytest.raises(InputError, match=r"leaves its folder: .*a\.csv"):
        open_work(zipped(members() | {path: b""}), "work.zip")


def test_too_much_unpacked_or_a_newer_format_is_refused(monkeypatch):
    with pytest.raises(InputError, match="newer Evenhand"):
        open_work(zipped(members() | {"contents.json": b'{"format": 2}'}), "work.zip")
    monkeypatch.setattr(stored_files, "MAX_BYTES", 50)
    with pytest.raises(InputError, match=r"work\.zip unpacks to over the limit"):
        open_work(WORK.to_zip(), "work.zip")
