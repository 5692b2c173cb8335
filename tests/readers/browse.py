"""Opens a report in Chromium, does each step given, and prints as JSON what the steps read.

A step is `press KEY`, `type TEXT`, `click SELECTOR`, `focus SELECTOR`, `read SELECTOR` for the
text of each match, or `ask EXPRESSION`.
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run"]

with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not installed: run `cargo xtask test`"
    page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
    address, answers, mishaps = Path(sys.argv[1]).resolve().as_uri(), [], []
    page.on("pageerror", lambda error: mishaps.append(error.stack))
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda it: it.url == address or mishaps.append(it.url))
    page.goto(address)
    actions = {
        "press": page.keyboard.press,
        "type": page.keyboard.type,
        "click": page.click,
        "focus": page.focus,
        "read": lambda it: answers.append(page.locator(it).all_text_contents()),
        "ask": lambda it: answers.append(page.evaluate(it)),
    }
    for step in sys.argv[2:]:
        verb, argument = step.split(" ", 1)
        actions[verb](argument)
        page.evaluate("new Promise(requestAnimationFrame)")
    assert not mishaps, mishaps
    json.dump(answers, sys.stdout)
