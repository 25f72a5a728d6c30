"""One feature to time, and the ways to run it."""

from __future__ import annotations

import dataclasses
import functools
import subprocess
import sys
from typing import Any, Callable, Sequence

import numpy as np
from gnuradio import blocks, gr

from ..base.arguments import Array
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


class Flowgraph:
    """The source, the blocks and a reader of the last one's output all share the one core."""

    def __init__(self, samples: Array, *chain: Any, port: str | None = None) -> None:
        vlen = samples.shape[1] if samples.ndim == 2 else 1
        make = blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f
        self._source, self._graph = make(samples.ravel(), False, vlen), gr.top_block()
        self._chain, last = chain, chain[-1]
        self._graph.connect(self._source, *chain)
        if port:
            self._graph.msg_connect(last, port, blocks.message_debug(), "store")
        elif last.output_signature().max_streams():
            self._graph.connect(
                last, blocks.null_sink(last.output_signature().sizeof_stream_item(0))
            )
        self._samples = samples

    def __call__(self) -> None:
        self._source.rewind()
        self._graph.run()

    def idle(self) -> Flowgraph:
        """The same source, with buffers as large as ours, into a sink that does nothing."""
        size = self._source.output_signature().sizeof_stream_item(0)
        idle = Flowgraph(self._samples, blocks.null_sink(size))
        idle._source.set_min_output_buffer(131072 * self._samples.itemsize // size)
        return idle


class Command:
    """A run of `kernelsense`, from start to exit."""

    def __init__(self, *words: Any) -> None:
        self.words = [sys.executable, sys.argv[0], *map(str, words)]

    def __call__(self) -> None:
        subprocess.run(self.words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
