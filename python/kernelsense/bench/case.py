"""One feature to time, and the ways to run it."""

from __future__ import annotations

import dataclasses
import functools
import subprocess
import sys
from typing import Any, Callable, Sequence

import numpy as np
from gnuradio import blocks, gr

from ..arguments import Array
from .peers import Job

Prepare = Callable[[int], Job]  # for an input of this size


@dataclasses.dataclass
class Needs:
    """The least that the job could do, for each unit of its size."""

    multiply_adds: float = 0  # of floats; one of doubles counts twice
    transform: tuple[int, bool] | None = None  # the length of its FFTs, and whether IQ
    bytes: float = 0


@dataclasses.dataclass
class Case:
    feature: str
    unit: str
    size: int  # of the large input; the small one is a tenth of it
    ours: dict[str, Prepare]  # by interface
    peer: Sequence[Any] = ()  # a job of peers.py, and its variant
    stock: Prepare | None = None  # the same from GNU Radio's own blocks
    needs: Callable[[int], Needs] = lambda size: Needs()

    def work(self, size: int) -> float:
        return {"MS/s": size / 1e6, "M/s": size / 1e6, "k/s": size / 1e3}.get(self.unit, 1)


def calling(
    function: Callable[..., Any], inputs: Callable[[int], Sequence[Any]], **options: Any
) -> Prepare:
    return lambda size: functools.partial(function, *inputs(size), **options)


def in_flowgraph(samples: Array, *chain: Any, port: str | None = None) -> Job:
    """The source, the blocks and a reader of the last one's output all share the one core."""
    vlen = samples.shape[1] if samples.ndim == 2 else 1
    make = blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f
    source, graph = make(samples.ravel(), False, vlen), gr.top_block()
    source.set_min_output_buffer(131072 // vlen)  # what our blocks ask for, so the peers get it too
    graph.connect(source, *chain)
    store = blocks.message_debug()
    if port:
        graph.msg_connect(chain[-1], port, store, "store")
    else:
        graph.connect(
            chain[-1], blocks.null_sink(chain[-1].output_signature().sizeof_stream_item(0))
        )
    return lambda: (source.rewind(), graph.run(), chain)


class Command:
    """A run of `kernelsense`, from start to exit."""

    def __init__(self, *words: Any) -> None:
        self.words = [sys.executable, sys.argv[0], *map(str, words)]

    def __call__(self) -> None:
        subprocess.run(self.words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
