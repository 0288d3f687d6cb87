import pytest

from rea_sim.capture.corrections import options_for, read_options
from rea_sim.errors import ReaSimError
from rea_sim.model.options import Options

EVERYTHING = """
version = 1
origin = "https://app.example"
keep = ["token"]
templates = ["/api/books/{isbn}"]
ignore = ["/health", "POST /api/events/*"]
[identity]
"/api/books" = "isbn"
[volatile]
"/api/books" = ["views"]
[names]
"GET /api/books" = "list_books"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_correction_is_read(tmp_path, encoding):
    (tmp_path / "a.toml").write_text(EVERYTHING, encoding, newline="\r\n")

    assert read_options(tmp_path / "a.toml") == Options(
        origin="https://app.example",
        keep=("token",),
        templates=("/api/books/{isbn}",),
        identity={"/api/books": "isbn"},
        volatile={"/api/books": ("views",)},
        names={"GET /api/books": "list_books"},
        ignore=("/health", "POST /api/events/*"),
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('orign = "x"', "Did you mean 'origin'?"),
        ("exclude = []", "Did you mean 'ignore'?"),
        ("force = true", "The keys are version, origin"),
        ("version = 2", "has version 2"),
        ("keep = [1]", "member names in quotes"),
        ('templates = ["api/{x"]', "templates such as"),
        ('identity = "id"', "is not a table"),
        ('[names]\nignore = ["/a"]', "Move it above"),
        ('[names]\n"GET /a" = "List A"', "lower-case"),
        ('[names]\n"GET /a" = "a"\n"GET /b" = "a"', "two tools are named 'a'"),
        ("[identity]\n/a = 1", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, text, said):
    (tmp_path / "a.toml").write_text(text)

    with pytest.raises(ReaSimError) as raised:
        read_options(tmp_path / "a.toml")

    assert said in str(raised.value) and "a.toml" in str(raised.value)


def test_the_file_beside_a_capture_applies_unless_another_is_named(tmp_path):
    capture = tmp_path / "capture.har"
    assert options_for(capture) == Options()
    (tmp_path / "rea-sim.toml").write_text('origin = "beside"\nkeep = ["a"]')
    (tmp_path / "named.toml").write_text('origin = "named"')

    assert options_for(capture) == options_for(tmp_path) == Options(origin="beside", keep=("a",))
    assert options_for(capture, origin="flag", keep=["b", "a"]) == Options(origin="flag", keep=("a", "b"))
    assert options_for(capture, tmp_path / "named.toml") == Options(origin="named")
    with pytest.raises(ReaSimError, match="cannot be read"):
        options_for(capture, tmp_path / "absent.toml")
