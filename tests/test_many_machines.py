"""Everything here stays on loopback."""

import contextlib
import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.cli.radios import endpoint
from scipy import stats
from support import RATE, assert_rate, db, json_lines, share, source_of, stored, trials


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


def test_a_bare_port_is_on_loopback():
    assert endpoint("5555") == "tcp://127.0.0.1:5555"


def test_fusion_is_fishers_method_and_keeps_pfa(atsc_template, rng):
    streams = [waveforms.white_noise(count * 256, rng) for count in (4000, 4000, 2000)]
    streams[0][:256] = np.nan
    graph, fusion, store = (
        gr.top_block(),
        ks.fusion(3, pfa=0.05, patience=60),
        blocks.message_debug(),
    )
    sensors = [ks.sensor_c(atsc_template, "white", RATE, window=256) for _ in streams]
    for i, sensor in enumerate(sensors):
        graph.connect(source_of(streams[i]), sensor)
        graph.msg_connect(sensor, "decisions", fusion, f"in{i}")
    graph.msg_connect(fusion, "decisions", store, "store")
    graph.run()
    fused = stored(store)
    assert [m["sensors"] for m in fused] == [2] + [3] * 1999 + [2] * 2000
    alone = [
        ks.sense(stream[256:512], atsc_template, "white", window=256).p_value[0]
        for stream in streams
    ]
    assert fused[1]["p_value"] == pytest.approx(stats.combine_pvalues(alone)[1])
    assert_rate(sum(m["state"] == "present" for m in fused), 4000, 0.05)


@pytest.mark.unsanitized
def test_four_processes_gain_2_db_and_killing_one_loses_only_its_share(atsc, tmp_path, rng):
    window, count, rate = 4096, 1200, 1e6  # five seconds
    template = ks.learn(atsc, rate)
    template.save(tmp_path / "t.kst")
    one = ks.Sensor(template, "white", window=window)

    def received(snr_db):
        return trials(atsc, count, window, rng) * db(snr_db) + waveforms.white_noise(
            count * window, rng
        )

    snr_db = one.sensitivity_db()
    alone = share(one.push(received(snr_db)), "present")
    ports = free_ports(4)
    for port in ports:
        received(snr_db - 2).tofile(tmp_path / f"{port}.cf32")
    with contextlib.ExitStack() as stack:

        def start(*words, **options):
            process = stack.enter_context(
                subprocess.Popen(
                    ["kernelsense", *map(str, words), "--json"], cwd=tmp_path, text=True, **options
                )
            )
            stack.callback(process.kill)
            return process

        fuse = start(
            "fuse",
            *ports,
            "--patience",
            5,
            "--until-silent",
            12,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert "Listening" in fuse.stderr.readline()
        sensors = [
            start(
                "sense",
                f"{port}.cf32",
                "--rate",
                rate,
                "--template",
                "t.kst",
                "--noise",
                "white",
                "--window",
                window,
                "--publish",
                port,
                stdout=subprocess.DEVNULL,
            )
            for port in ports
        ]
        fused = []
        while not fused or fused[-1]["start"] < (count - 1) * window:
            fused.append(json.loads(fuse.stdout.readline()))
            if len(fused) == 400:
                sensors[0].kill()
    found = {n: [m["state"] == "present" for m in fused if m["sensors"] == n] for n in (3, 4)}
    print(
        f"one: {alone:.3f}; 2 dB lower, four: {np.mean(found[4]):.3f}, three:"
        f" {np.mean(found[3]):.3f}"
    )
    assert len(fused) >= count - 100 and len(found[4]) >= 300 and fused[-1]["sensors"] == 3
    assert np.mean(found[4]) >= alone and np.mean(found[3]) >= 0.8


@pytest.mark.unsanitized
def test_a_dask_cluster_gives_the_same_lines(atsc, atsc_template, tmp_path, rng):
    atsc_template.save(tmp_path / "t.kst")
    (tmp_path / "archive").mkdir()
    for i in range(4):
        (0.1 * i * atsc[:200_000] + waveforms.white_noise(200_000, rng)).astype(
            np.complex64
        ).tofile(tmp_path / "archive" / f"{i}.cf32")
    words = [
        "sense",
        "archive",
        "--rate",
        RATE,
        "--template",
        "t.kst",
        "--noise",
        "white",
        "--window",
        4096,
    ]
    serve = (
        "import distributed as d; c = d.LocalCluster(host='127.0.0.1', n_workers=2,"
        " processes=False, protocol='tcp', dashboard_address=None); print(c.scheduler_address,"
        " flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", serve],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd=tmp_path.parent,
    ) as cluster:
        try:
            assert json_lines(
                *words, "--cluster", cluster.stdout.readline().strip(), cwd=tmp_path
            ) == json_lines(*words, cwd=tmp_path)
        finally:
            cluster.kill()
