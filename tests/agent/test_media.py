"""PDF text and media links. Bubblewrap is real; yt-dlp is a stand-in, and so is pdftotext unless it is installed."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from programs import program
from vendors import KEY, run


class Programs:
    def __init__(self, agent, folder):
        self.agent, self.folder = agent, folder
        self.exec = {"program": str(folder / "bin/bwrap"), "paths": [str(folder)]}
        self.exec["env"] = {"PATH": f"{folder}/bin:/usr/bin:/bin"}
        (agent.home / "files").mkdir()
        self.configure()

    def configure(self, **settings):
        self.agent.configure({"exec": self.exec}, **{"allow": ["audio.transcribe"]} | settings)

    def stand_in(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def call(self, tool, **args):
        self.agent.ask("go", run(f"return {tool}({json.dumps(args)}).catch((error) => error.message)"), "done")
        return self.agent.last_result()


@pytest.fixture
def programs(agent):
    bwrap = program("bwrap")
    trial = [bwrap, "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if refusal := subprocess.run(trial, capture_output=True, text=True, check=False).stderr:
        pytest.skip(f"this system refuses bubblewrap: {refusal}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # Under root, programs run as nobody.
        for path in [bwrap, *bwrap.parent.parent.glob("lib/libcap.so.2")]:
            (folder / path.parent.name).mkdir(exist_ok=True)
            shutil.copy(path, folder / path.parent.name)
        yield Programs(agent, folder)


def make_pdf(*pages):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects += ["<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for text in pages:
        content = f"BT /F 12 Tf 20 50 Td ({text}) Tj ET"
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Resources<</Font<</F 3 0 R>>>>"
        objects += [f"<<{page}/Contents {len(objects) + 2} 0 R>>"]
        objects += [f"<</Length {len(content)}>>\nstream\n{content}\nendstream"]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n"


def test_the_real_pdftotext_reads_pages(agent, programs):
    real = Path(shutil.which("pdftotext") or pytest.skip("pdftotext is not installed")).resolve()
    if not real.is_relative_to("/usr"):
        programs.exec["paths"].append(str(real.parent.parent))
    programs.exec["env"]["PATH"] += f"{os.pathsep}{real.parent}"
    programs.configure()
    (agent.home / "files/a.pdf").write_text(make_pdf("First", "Second"))
    (agent.home / "files/b.pdf").write_text("not a PDF")
    assert programs.call("pdf.text", path="a.pdf").split() == ["First", "Second"]
    assert programs.call("pdf.text", path="a.pdf", first_page=2).split() == ["Second"]
    assert "pdftotext failed: " in programs.call("pdf.text", path="b.pdf")


def test_pdftotext_gets_the_file_and_nothing_else(agent, programs):
    (agent.home / "files/a.pdf").write_text("the bytes")
    programs.exec["network"] = True
    programs.configure()
    reach = f"/dev/tcp/127.0.0.1/{agent.site.server_address[1]}"
    programs.stand_in("pdftotext", f"cat; env; ls {agent.home} /workspace; (: >{reach}) && echo online; printf '\\xff'")
    result = programs.call("pdf.text", path="a.pdf")
    assert ("the bytes" in result, "\ufffd" in result) == (True, True)
    assert [word for word in (KEY, "agent.db", "a.pdf", "online") if word in result] == []


def test_what_is_missing_is_named(agent, programs):
    (agent.home / "files/a.pdf").write_text("x")
    assert "absent.pdf" in programs.call("pdf.text", path="absent.pdf")
    programs.exec["env"]["PATH"] = str(programs.folder)
    programs.configure()
    assert "needs pdftotext" in programs.call("pdf.text", path="a.pdf")
    agent.configure({"exec": False})
    assert "turns exec off" in programs.call("pdf.text", path="a.pdf")


def test_a_program_ends_with_the_turn(agent, programs):
    (agent.home / "files/a.pdf").write_text("x")
    programs.stand_in("pdftotext", "sleep 600")
    programs.configure(limits={"turn_ms": 500})
    assert "turn_ms" in agent.ask("go", run("await pdf.text({path: 'a.pdf'})")).stderr


def test_a_link_is_downloaded_and_transcribed(agent, programs):
    programs.stand_in("yt-dlp", 'echo "$*" >audio.webm')
    assert programs.call("audio.transcribe", url=f"{agent.site.url}/v?a=$(b)").strip() == "spoken words"
    assert b'filename="audio.webm"' in agent.model.audio[0]
    assert f"-- {agent.site.url}/v?a=$(b)\n".encode() in agent.model.audio[0]


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo Unsupported >&2; exit 1", "Unsupported"), (":", "no audio"), ("ln -s other audio.mp3", "no audio")],
)
def test_a_failed_download_sends_nothing(agent, programs, script, message):
    programs.stand_in("yt-dlp", script)
    assert (message in programs.call("audio.transcribe", url=agent.site.url), agent.model.audio) == (True, [])


def test_a_link_must_be_public_http_and_approved(agent, programs):
    programs.stand_in("yt-dlp", "echo x >audio.mp3")
    assert "not a public address" in programs.call("audio.transcribe", url=agent.telegram.url)
    assert "either a path" in programs.call("audio.transcribe", url=agent.site.url, path="a")
    programs.call("audio.transcribe", url="--version")
    programs.configure(allow=[])
    assert "rejected" in programs.call("audio.transcribe", url=agent.site.url)
    assert agent.model.audio == []
