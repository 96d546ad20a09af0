"""Runs Linux's git on behalf of the stand-in `git.exe`.

A frame is a letter, a length and that many bytes. The stand-in sends its folder (c), its arguments (a) and git's
variables (e), then `g` and its input (i). It is sent the output (o) and errors (r), and `x` with the exit code.
"""

import os
import re
import socketserver
import struct
import subprocess
import threading
from contextlib import suppress

DRIVE_C = os.environ["WINEPREFIX"] + "/drive_c"


def for_linux(text):
    """Return an argument with its Windows path translated. `nul` is not, since Git for Windows fails on it too."""
    found = re.fullmatch(r"([\w.-]+=)?(file:///?)?([A-Za-z]):[\\/](.*)", text, re.DOTALL)
    if not found:
        return text
    option, scheme, drive, path = found.groups("")
    return option + ("file://" if scheme else "") + (DRIVE_C if drive in "Cc" else "") + "/" + path.replace("\\", "/")


class Call(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        folder, arguments, variables = "", [], dict(os.environ)
        while (frame := self.receive())[0] not in (b"g", b""):
            text = for_linux(frame[1].decode("utf-16-le"))
            if frame[0] == b"c":
                folder = text
            elif frame[0] == b"a":
                arguments.append(text)
            else:
                variables.update([text.split("=", 1)])
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        git = subprocess.Popen(["git", *arguments], cwd=folder, env=variables, bufsize=0, **pipes)
        self.turn = threading.Lock()
        threading.Thread(target=self.feed, args=(git.stdin,), daemon=True).start()
        errors = threading.Thread(target=self.forward, args=(b"r", git.stderr))
        errors.start()
        self.forward(b"o", git.stdout)
        errors.join()
        self.wfile.write(b"x" + struct.pack("<i", git.wait()))

    def receive(self):
        head = self.rfile.read(5)
        return (head[:1], self.rfile.read(struct.unpack("<i", head[1:])[0])) if len(head) == 5 else (b"", b"")

    def feed(self, pipe):
        with suppress(OSError, ValueError), pipe:
            while data := self.receive()[1]:
                pipe.write(data)

    def forward(self, kind, pipe):
        while data := pipe.read(60_000):
            with self.turn:
                self.wfile.write(kind + struct.pack("<i", len(data)) + data)


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", 47101), Call).serve_forever()
