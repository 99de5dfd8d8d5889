"""Follow docs/tutorial.md in an empty folder, and refresh its pictures and the output it shows."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parents[1]
PICTURES = ("results/tutorial/figures/rivals.png", "regret.png")
NAMED_FILE = re.compile(r"```(?:python|yaml)\n(# (\S+)\n.*?)```", re.S)
COMMANDS = re.compile(
    r"(```sh\n(fedbandits .*?)```\n)(\n<!-- output -->\n```text\n.*?```\n)?", re.S
)


def follow(page: str, folder: Path) -> str:
    """Save the page's files in `folder` and run its commands. Return it with their output."""
    for content, name in NAMED_FILE.findall(page):
        (folder / name).write_text(content, "utf-8")

    def run(match: re.Match[str]) -> str:
        block, commands, shown_output = match.groups()
        output = ""
        for command in commands.replace("\\\n", "").splitlines():
            arguments = [sys.executable, "-P", "-m", *shlex.split(command, comments=True)]
            output += subprocess.check_output(arguments, cwd=folder, text=True)
        return f"{block}\n<!-- output -->\n```text\n{output}```\n" if shown_output else block

    return COMMANDS.sub(run, page)


if __name__ == "__main__":
    tutorial = DOCS / "tutorial.md"
    with tempfile.TemporaryDirectory() as folder:
        tutorial.write_text(follow(tutorial.read_text("utf-8"), Path(folder)), "utf-8")
        for path in PICTURES:
            picture = Image.open(Path(folder, path)).convert("RGB")
            picture.thumbnail((1400, 1400))
            small = picture.quantize(128, Image.Quantize.FASTOCTREE)
            small.save(DOCS / "pictures" / Path(path).name, optimize=True)
