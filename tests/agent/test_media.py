"""PDF text, media links and long audio. Bubblewrap is real. Stand-ins play a program that its input has taken over."""

import json
import shutil
import subprocess
import tempfile
import wave
from pathlib import Path

import pytest
import vendors
from programs import program
from support import ROOT
from vendors import KEY, raw, run, status

NEEDS_PYTHON = "python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'"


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

    def install_yt_dlp(self):
        if subprocess.run(["/bin/sh", "-c", NEEDS_PYTHON], env={"PATH": "/usr/bin:/bin"}, check=False).returncode:
            pytest.skip("yt-dlp needs Python 3.10 in /usr/bin")
        shutil.copytree(ROOT / "build/deps/yt-dlp", self.folder / "yt_dlp")
        self.stand_in("yt-dlp", f'PYTHONPATH={self.folder} exec python3 -m yt_dlp "$@"')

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
    real = program("pdftotext")
    if real.is_relative_to(ROOT):
        shutil.copy(real, programs.folder / "bin")
        for line in subprocess.run(["ldd", real], capture_output=True, text=True, check=True).stdout.splitlines():
            if str(real.parent) in line:
                shutil.copy(line.split()[2], programs.folder / "lib")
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


class Media(vendors.Handler):
    def respond(self):
        if self.path == "/moved":
            return raw(f"HTTP/1.1 302 Found\r\nLocation: {self.server.target}/a.mp3\r\n\r\n")(self)
        return raw(b"HTTP/1.1 200 OK\r\nContent-Type: audio/mpeg\r\nContent-Length: 9\r\n\r\nthe sound")(self)


def test_the_real_yt_dlp_follows_a_redirect_only_where_scripts_may(agent, programs):
    programs.install_yt_dlp()
    agent.site.RequestHandlerClass = Media
    agent.site.target = agent.site.url.replace("127.0.0.1", "localhost")
    assert programs.call("audio.transcribe", url=f"{agent.site.url}/moved").strip() == "spoken words"
    assert b"the sound" in agent.model.audio[0]
    agent.site.target = agent.telegram.url
    assert "is loopback" in programs.call("audio.transcribe", url=f"{agent.site.url}/moved")
    assert agent.telegram.peers == set()


def test_the_proxy_is_the_only_way_out(agent, programs):
    allowed, other = (server.server_address[1] for server in (agent.site, agent.telegram))
    programs.stand_in(
        "yt-dlp",
        f"""
        tunnel() (
            exec 3<>/dev/tcp/127.0.0.1/3128; printf 'CONNECT 127.0.0.1:%s HTTP/1.1\\r\\n\\r\\n' $1 >&3
            read -r _ code _ <&3; read -r <&3; echo -n "$code "
            [ $code = 200 ] && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && tail -n 1 <&3
        )
        {{ tunnel {other}; tunnel {allowed}; (: >/dev/tcp/127.0.0.1/{allowed}) || echo offline; }} >audio.mp3
        """,
    )
    programs.call("audio.transcribe", url=agent.site.url)
    assert (b'403 200 "page"offline' in agent.model.audio[0], agent.telegram.peers) == (True, set())


def test_a_transcription_names_its_language_and_outlasts_an_outage(agent, programs):
    (agent.home / "files/a.ogg").write_text("sound")
    agent.model.outages += [status(503, **{"retry-after-ms": "1"})]
    assert programs.call("audio.transcribe", path="a.ogg", language="nb").strip() == "spoken words"
    assert b'name="language"\r\n\r\nnb\r\n' in agent.model.audio[1]


def test_a_link_must_be_http_and_approved(agent, programs):
    programs.stand_in("yt-dlp", "echo x >audio.mp3")
    assert "either a path" in programs.call("audio.transcribe", url=agent.site.url, path="a")
    programs.call("audio.transcribe", url="--version")
    programs.configure(allow=[])
    assert "rejected" in programs.call("audio.transcribe", url=agent.site.url)
    assert agent.model.audio == []


def heard(text):
    return lambda handler: handler.send({"text": text})


@pytest.fixture
def large(agent, programs):
    (agent.home / "files/a.wav").write_bytes(bytes(26 << 20))
    return programs


def test_large_audio_goes_in_pieces_in_order(agent, large):
    large.stand_in("ffmpeg", "for n in 2 0 1; do printf 'piece %s%2000s' $n >000$n.mp3; done; echo >0003.mp3")
    agent.model.outages += [heard(" one "), heard("two"), heard("three")]
    assert large.call("audio.transcribe", path="a.wav", language="nb").strip() == "one\ntwo\nthree"
    assert [b"piece %d" % n in form and b"\nnb\r" in form for n, form in enumerate(agent.model.audio)] == [True] * 3
    agent.model.outages += [heard("one"), status(400, "Unreadable")]
    assert "piece 2 of 4: openai: status 400: Unreadable" in large.call("audio.transcribe", path="a.wav")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exit 127", "25 MB: this needs ffmpeg"),
        ("echo Invalid >&2; : >0.mp3; exit 1", "Invalid"),
        (":", "no sound"),
        ("truncate -s 33M 0.mp3 1.mp3", "more than 4.5 hours"),
    ],
)
def test_audio_that_cannot_be_cut_sends_nothing(agent, large, script, message):
    large.stand_in("ffmpeg", script)
    assert (message in large.call("audio.transcribe", path="a.wav"), agent.model.audio) == (True, [])


@pytest.mark.skipif(not Path("/usr/bin/ffmpeg").exists(), reason="ffmpeg is not installed")
def test_the_real_ffmpeg_cuts_a_file_whose_index_is_at_its_end(agent, programs, tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 22050, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 22050 * 630))
    subprocess.run(["/usr/bin/ffmpeg", "-i", tmp_path / "a.wav", "-c", "copy", agent.home / "files/a.mov"], check=True)
    assert programs.call("audio.transcribe", path="a.mov").strip() == "spoken words\nspoken words"
    assert [round(len(form) * 8 / 32000) for form in agent.model.audio] == [600, 30]


def test_a_whisper_asr_server_gets_audio_whole_and_no_key(agent, large):
    large.configure(transcription_url=f"{agent.model.url}/asr?vad_filter=true")
    agent.model.outages += [lambda handler: handler.send({"text": handler.headers.get("Authorization", "no key")})]
    assert large.call("audio.transcribe", path="a.wav", language="nb").strip() == "no key"
    assert agent.model.path == "/asr?vad_filter=true&output=json&language=nb"
    assert [len(form) >> 20 for form in agent.model.audio] == [26]
