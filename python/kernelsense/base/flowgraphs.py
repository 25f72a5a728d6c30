"""Running blocks from Python, and reading their messages."""

from __future__ import annotations

import contextlib
import functools
import json
import queue
import threading
import time
from typing import Any, Callable, ClassVar, Iterator, Sequence

import numpy as np
import pmt
from gnuradio import gr

from .. import kernelsense_python as native
from .arguments import Array


def to_dict(message: Any) -> dict[str, Any]:
    """A PDU's metadata, with None for what is not known."""
    return dict(json.loads(native.to_json_line(message)))


def play(samples: Array, block: Any, port: str) -> tuple[list[dict[str, Any]], float]:
    """Plays an array into a block. Returns the messages of one port, and the seconds taken."""
    from gnuradio import blocks

    source = (blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f)(
        samples
    )
    store = blocks.message_debug()
    graph = gr.top_block()
    graph.connect(source, block)
    graph.msg_connect(block, port, store, "store")
    began = time.perf_counter()
    graph.run()
    elapsed = time.perf_counter() - began
    return [to_dict(store.get_message(i)) for i in range(store.num_messages())], elapsed


class OutlivesItsName:
    """Keeps a block that is written in Python alive for as long as a flowgraph holds it.

    A flowgraph holds only the C++ half of such a block, and crashes if the other half is freed.
    """

    _unnamed: ClassVar[set[OutlivesItsName]] = set()
    # Held here, since a module's globals may be gone when the interpreter ends.
    _is_in_a_flowgraph = staticmethod(native.is_in_a_flowgraph)

    def __del__(self) -> None:
        if "gateway" in vars(self):  # or else its constructor failed
            self._unnamed.add(self)
        for block in list(self._unnamed):
            if not self._is_in_a_flowgraph(vars(block)["gateway"]):
                self._unnamed.discard(block)


class Listener(OutlivesItsName, gr.basic_block):
    """Calls a function with each message on "in"."""

    def __init__(self, deliver: Callable[[Any], None]) -> None:
        super().__init__("listener", None, None)
        self.deliver = deliver
        self.message_port_register_in(pmt.intern("in"))
        self.set_msg_handler(pmt.intern("in"), self.receive)

    def receive(self, message: Any) -> None:
        self.deliver(message)


def _next_message(inbox: queue.Queue[tuple[bool, Any]], stall: float | None) -> tuple[bool, Any]:
    """Waits in short steps: a signal that another thread caught would not end a long wait."""
    began = time.monotonic()
    while stall is None or time.monotonic() - began < stall:
        with contextlib.suppress(queue.Empty):
            return inbox.get(timeout=0.1)
    raise TimeoutError(f"nothing has arrived for {stall:g} s: has the radio stopped?")


def listen(
    graph: Any,
    ports: Sequence[tuple[Any, str]],
    watched: Sequence[Any] = (),
    stall: float | None = 30.0,
    on_error: Callable[[str], None] | None = None,
) -> Iterator[Any]:
    """Runs a flowgraph, and yields the messages of these (block, port) pairs until it ends.

    An error on the "status" port of a `watched` block goes to `on_error`, or else is raised. So is
    `stall` seconds of silence from all of them.
    """
    inbox: queue.Queue[tuple[bool, Any]] = queue.Queue(256)
    leaving = threading.Event()

    def deliver(is_status: bool, message: Any) -> None:
        while not leaving.is_set():
            with contextlib.suppress(queue.Full):
                return inbox.put((is_status, message), timeout=0.1)

    def run() -> None:
        graph.wait()
        deliver(True, None)

    # One for each port, since a message sink ends with the first of its producers.
    listeners: list[Listener] = []
    for block, port in [*ports, *((block, "status") for block in watched)]:
        listeners.append(Listener(functools.partial(deliver, len(listeners) >= len(ports))))
        graph.msg_connect(block, port, listeners[-1], "in")
    runner = threading.Thread(target=run, daemon=True)
    try:
        graph.start()
        runner.start()
        while True:
            is_status, message = _next_message(inbox, stall)
            if message is None:
                return
            if not is_status:
                yield message
            elif error := to_dict(message).get("error"):
                if not on_error:
                    raise ValueError(error)
                on_error(error)
    finally:
        leaving.set()
        graph.stop()
        if runner.is_alive():
            runner.join(10)
