"""`make recording`: films the real demo, and writes the README's GIF. Needs `.ci/tools`."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from imp_tui.app import Cockpit
from runtime.actions.control import steer
from runtime.setup.demo.show import show
from screens.frame import frame_text
from tests.support.tools import REPO, need

GIF = REPO / "docs/images/demo.gif"
SIZE, RATE, WIDTH = (100, 30), 3, 930  # cells; frames a second; pixels

_DRAW = """
const [svgs, folder, executablePath] = JSON.parse(require("fs").readFileSync(0));
require("@playwright/test").chromium.launch({ executablePath }).then(async (browser) => {
  const page = await browser.newPage({ offline: true });
  for (const [number, svg] of svgs.entries()) {
    await page.setContent(svg);
    await page.locator("svg").first().screenshot({ path: `${folder}/${number}.png` });
  }
  await browser.close();
});
"""


class Camera:
    """A shot takes as long as the machine needs, and is then cut to its length in the film."""

    def __init__(self, pilot):
        self.pilot, self.app, self.frames = pilot, pilot.app, []

    async def skip(self, until):
        await self.follow(until, 0)

    async def follow(self, until, seconds):
        seen, deadline = {}, time.monotonic() + 180
        while True:
            screen = frame_text(self.app)
            if seconds and (shape := re.sub(r"\d", "", screen)) not in seen:  # a clock's tick is no news
                seen[shape] = self.app.export_screenshot(title="imp demo")
            if until in screen:
                break
            assert time.monotonic() < deadline, f"{until!r} never showed:\n{screen}"
            await asyncio.sleep(0.15)
        taken, count = list(seen.values()), seconds * RATE
        self.frames += [taken[round(n * (len(taken) - 1) / (count - 1))] for n in range(count)]

    async def press(self, *keys, until, seconds):
        await self.pilot.press(*keys)
        await self.skip(until)
        await self.pilot.pause(0.5)
        self.frames += [self.app.export_screenshot(title="imp demo")] * seconds * RATE


async def film(shown):
    async with Cockpit(shown.project, tab="runs", banner=shown.banner).run_test(size=SIZE) as pilot:
        camera = Camera(pilot)
        with shown.playing():
            await camera.skip("● build")
            await camera.follow("✓ land", 15)
            await camera.press(until="✓ land", seconds=2)
            await camera.skip("Split a bill")
            await camera.press("g", until="ready for review", seconds=2)
        await camera.press("d", until="divides by zero", seconds=4)
        await camera.press("L", until="One commit", seconds=2)
        await camera.press("y", until="landed", seconds=2)
    return camera.frames


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), folder)  # none of your projects
        os.environ.pop("NO_COLOR", None)
        with show(None, 2.5, steer) as shown:
            frames = asyncio.run(film(shown))
        # The font of Textual's pictures is on the web.
        svgs = [
            re.sub(r"@font-face\s*{[^}]*}", "", svg).replace("Fira Code", "DejaVu Sans Mono")
            for svg in frames
        ]
        distinct = list(dict.fromkeys(svgs))
        subprocess.run(
            [need("node"), "-e", _DRAW],
            input=json.dumps([distinct, folder, str(need("chromium"))]).encode(),
            env=os.environ | {"NODE_PATH": str(REPO / ".tools/npm/lib/node_modules")},
            check=True,
        )
        for number, svg in enumerate(svgs):
            Path(folder, f"frame{number}.png").symlink_to(f"{distinct.index(svg)}.png")
        palette = "split[a][b];[a]palettegen=48[p];[b][p]paletteuse=dither=none"
        source = ["-framerate", str(RATE), "-i", f"{folder}/frame%d.png"]
        filters = ["-vf", f"scale={WIDTH}:-1:flags=lanczos,{palette}"]
        subprocess.run([need("ffmpeg"), "-v", "error", "-y", *source, *filters, GIF], check=True)
    print(f"{GIF}: {len(frames) / RATE:.0f} s, {GIF.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
