"""Running blocks from Python, and reading their messages."""

from __future__ import annotations

import json
import time
from typing import Any

import numpy as np
from gnuradio import gr

from . import kernelsense_python as native
from .arguments import Array


def to_dict(message: Any) -> dict[str, Any]:
    """A PDU's metadata, with None for what is not known."""
    return dict(json.loads(native.to_json_line(message)))


def play(samples: Array, block: Any, port: str) -> tuple[list[dict[str, Any]], float]:
    """Plays an array into a block. Returns the messages of one port, and the seconds taken."""
    from gnuradio import blocks

    source = (blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f)(samples)
    store = blocks.message_debug()
    graph = gr.top_block()
    graph.connect(source, block)
    graph.msg_connect(block, port, store, "store")
    began = time.perf_counter()
    graph.run()
    elapsed = time.perf_counter() - began
    return [to_dict(store.get_message(i)) for i in range(store.num_messages())], elapsed
