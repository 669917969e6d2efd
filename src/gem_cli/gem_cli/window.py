"""A window that shows a run as it happens."""

import time

from PIL import Image

from gem_core.errors import GemError
from gem_core.values import ACTION_PERIOD


class Window:
    """Shows one picture a camera period."""

    def __init__(self) -> None:
        try:
            import tkinter
        except ImportError as error:
            raise GemError("--view needs Python's tkinter; install the python3-tk package") from error
        try:
            self._root = tkinter.Tk(className="GEM")
        except tkinter.TclError as error:
            raise GemError(f"--view needs a display: {error}") from error
        self.closed = False
        self._root.protocol("WM_DELETE_WINDOW", lambda: setattr(self, "closed", True))
        self._label = tkinter.Label(self._root)
        self._label.pack()
        self._shown = 0.0

    def show(self, picture: Image.Image) -> None:
        """Replace the picture."""
        from PIL import ImageTk

        time.sleep(max(self._shown + ACTION_PERIOD - time.monotonic(), 0))
        self._shown = time.monotonic()
        self._photo = ImageTk.PhotoImage(picture)  # Tk keeps no reference of its own.
        self._label.configure(image=self._photo)
        self._root.update()
