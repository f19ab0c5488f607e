"""Drives Chromium through its DevTools protocol, over a pair of pipes. Keys, clicks and touches are real input events."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

KEY_CODES = {" ": 32, "Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
HELPERS = """const faults = []; addEventListener("error", (event) => faults.push(event.message));
    const $ = (selector) => document.querySelector(selector), pause = (ms) => new Promise((go) => setTimeout(go, ms));
    const nextFrame = () => new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)));"""


class Browser:
    def __init__(self):
        if "snap" in (shutil.which("chromium") or "snap"):
            raise unittest.SkipTest("Chromium is not installed, or only as a snap")
        self.profile = tempfile.mkdtemp(prefix="skein-browser-")
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()

        def use_descriptors_3_and_4():
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
            for number, copy in enumerate(copies, 3):
                os.dup2(copy, number)

        self.process = subprocess.Popen(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", *["--no-sandbox"] * (os.geteuid() == 0),
             f"--user-data-dir={self.profile}", "--remote-debugging-pipe", "about:blank"],
            preexec_fn=use_descriptors_3_and_4, close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)  # noqa: PLW1509
        os.close(its_input)
        os.close(its_output)
        self.output, self.input = open(our_output, "wb"), open(our_input, "rb")  # noqa: SIM115
        self.received, self.calls, self.session = b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=HELPERS)

    def close(self):
        self.output.close()  # on which Chromium exits
        self.process.wait()
        self.input.close()
        shutil.rmtree(self.profile, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.received:
            more = self.input.read1(1 << 20)
            assert more, "Chromium has exited"
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.calls += 1
        self.output.write(json.dumps({"id": self.calls, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.output.flush()
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, fragment="", width=1000, height=700, touch=False):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=touch)
        self.call("Emulation.setTouchEmulationEnabled", enabled=touch)
        self.call("Page.navigate", url=f"{Path(path).resolve().as_uri()}?{self.calls}{fragment}")
        self.run('while (document.readyState !== "complete") await pause(10);')

    def run(self, script):
        """Gives what the body of an async function returns, once the page has drawn what came before."""
        body = f"(async () => {{ await nextFrame(); return [await (async () => {{ {script} }})(), faults]; }})()"
        answer = self.call("Runtime.evaluate", expression=body, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        result, faults = answer["result"]["value"]
        assert not faults, faults
        return result

    def text(self, selector):
        return self.run(f"return $({json.dumps(selector)}).textContent;")

    def centre(self, selector):
        return self.run(f"const box = $({json.dumps(selector)}).getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2];")

    def press(self, *keys):
        for key in keys:
            text = {"text": key} if len(key) == 1 else {"text": "\r"} if key == "Enter" else {}
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES.get(key, 0), **text)

    def drag(self, selector, dx=0, dy=0):
        """From the element's centre. With no distance, it is a click."""
        x, y = self.centre(selector)
        for kind, share in (("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)):
            self.call("Input.dispatchMouseEvent", type=kind, x=x + share * dx, y=y + share * dy, button="left", clickCount=1)

    def pinch(self, selector, start, end):
        """Two fingers, each first `start` and then `end` pixels from the element's centre."""
        x, y = self.centre(selector)
        for kind, reach in (("touchStart", start), ("touchMove", end)):
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=[{"x": x - reach, "y": y, "id": 0}, {"x": x + reach, "y": y, "id": 1}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def screenshot(self):
        self.run("")
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
