"""The README and the manual: their links lead somewhere, and their commands run as written."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

from lab.commands import Daemon, signal_all, sketchid
from lab.network import Network, why_not
from lab.people import another_photo, covered_photo
from sketchid.console.main import cli
from sketchid.face.extract import Extractor
from sketchid.face.occlusion import covers
from sketchid.face.synthetic.people import draw_person

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
# A reader's order. `make` is what runs this test, and the model hub is outside its network.
ORDER = "README", "operator", "formats", "examiner", "field-office"
NOT_RUN = re.compile(r"^make |--embedding", re.MULTILINE)
# What a reader does in another terminal, or is told to in the text.
READER = """
set -euxo pipefail
sketchid() {
  case $1 in
    serve) command sketchid "$@" & served=$! ;;
    workbench) timeout 5 sketchid "$@" | grep -c 'token=' || [ "${PIPESTATUS[1]}" = 0 ] ;;
    node) command sketchid "${@/\\/var\\/lib\\/sketchid\\/node/data-$4}" & ;;
    restore) kill $served; wait $served; command sketchid "$@"
      sketchid serve "$3"; sketchid status --wait 90 ;;
    *) command sketchid "$@" ;;
  esac
}
command -v grpcurl || grpcurl() { echo grpcurl is not installed; }
"""
needs_a_host = pytest.mark.skipif(
    bool(why_not()) or not shutil.which("jq"), reason=why_not() or "jq is not installed"
)


def blocks(text):
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if not NOT_RUN.search(code):
            # The shell function does the backgrounding, so that it knows the process.
            yield (
                code.replace(" &\n", "\n") if language == "sh" else f"python -c {shlex.quote(code)}"
            )


def follow(commands, folder):
    """On a host of its own, which has the manual's address and ports, and no route out."""
    (folder / ".venv").symlink_to(sys.prefix)
    (folder / "script").write_text("\n".join([READER, *commands, "touch followed", "sleep 600"]))
    path = f"PATH={sys.prefix}/bin:{os.environ['PATH']}"
    with Network(["alone"], linked=False) as network:
        network.run("alone", "ip address add 10.0.0.1/32 dev lo")
        shell = Daemon([*network.on("alone"), "env", path, "bash", "script"], folder / "log")
        shell.start()
        family = []
        try:
            while shell.running and not (folder / "followed").exists():
                family = shell.family() or family
                with suppress(subprocess.TimeoutExpired):
                    shell.process.wait(0.5)
        finally:
            signal_all(family, signal.SIGKILL)
            shell.kill()
        assert (folder / "followed").exists(), shell.log.read_text()[-3000:]
        assert network.unroutable("alone") == 0


@pytest.mark.long
@needs_a_host
def test_the_commands_run_as_written(model, tmp_path):
    photo = draw_person(0, 0).photo
    (tmp_path / "new-booking.jpg").write_bytes(another_photo(photo))
    masked = covered_photo(Extractor(model.read_bytes()), photo, covers.mask, 0)
    (tmp_path / "masked.jpg").write_bytes(masked)
    (tmp_path / "order.csv").write_text("record_id\nS0-00008\n")
    sketchid("sample", tmp_path / "others", "--people", 60, "--seed", 1)
    (tmp_path / "others/photos").rename(tmp_path / "portraits")
    texts = {path.stem: text.partition("## Several machines")[0] for path, text in PAGES.items()}
    assert {name for name, text in texts.items() if any(blocks(text))} == set(ORDER)
    follow([block for name in ORDER for block in blocks(texts[name])], tmp_path)


@pytest.mark.long
@needs_a_host
def test_a_cluster_is_set_up_as_written(model, tmp_path):
    shutil.copy(model, tmp_path / "county.model")
    head, worker = blocks(PAGES[ROOT / "docs/operator.md"].partition("## Several machines")[2])
    status = "sketchid status --profile cluster/admin.profile --wait 120 --json"
    joined = (
        f"until {status} | jq -e '.nodes | length == 2'; do [ $SECONDS -lt 300 ]; sleep 1; done"
    )
    follow([head, status, "cp cluster/cluster.key .", worker, joined], tmp_path)


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), target
            headings = re.findall(r"^#+ (.*)", PAGES.get(path, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {target}#{anchor}"


def test_every_command_and_option_that_is_named_exists_and_every_command_is_named():
    def commands(group, prefix=""):
        for name, command in group.commands.items():
            yield f"{prefix}{name}", command
            if isinstance(command, click.Group):
                yield from commands(command, f"{name} ")

    known, text = dict(commands(cli)), "\n".join(PAGES.values())
    for words, rest in re.findall(r"`sketchid ([a-z][a-z -]*?)((?: --| [A-Z])[^`]*)?`", text):
        options = {name for each in known[words].params for name in each.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options, words
    unnamed = [name for name in known if not re.search(rf"\b{name}\b", text)]
    assert unnamed == []
