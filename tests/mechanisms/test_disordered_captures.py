"""Real traffic with entries left out, repeated or moved is learned, explained and served without a traceback.

Set REA_SIM_SEEDS to a range such as 0-500 to try more captures than the quick set.
"""

import gzip
import json
import os
import random
from urllib.parse import urlsplit

import pytest

import rea_sim
from rea_sim.inspect import report
from support.examples import EXAMPLES

FIRST, LAST = map(int, os.environ.get("REA_SIM_SEEDS", "0-11").split("-"))
MOST_ENTRIES = 80


def subset(chance, entries):
    share = chance.uniform(0.3, 0.9)
    return [entry for entry in entries if chance.random() < share]


def repeats(chance, entries):
    for _ in range(len(entries) // 4):
        entries.insert(chance.randrange(len(entries)), chance.choice(entries))
    return entries


def reordering(chance, entries):
    reach = chance.choice([3, 10, len(entries)])
    return [entries[n] for n in sorted(range(len(entries)), key=lambda n: n + chance.uniform(0, reach))]


def is_call(entry):
    return entry["request"]["method"] != "GET" or "json" in entry["response"]["content"].get("mimeType", "")


def disordered(seed):
    """The opening reads and one later stretch. Entries are read in order of time, so the times are dealt out anew."""
    chance = random.Random(seed)
    har = json.loads(gzip.decompress(chance.choice(sorted(EXAMPLES.values())).read_bytes()))
    entries, opening = list(filter(is_call, har["log"]["entries"])), MOST_ENTRIES // 4
    start = chance.randint(opening, max(opening, len(entries) - MOST_ENTRIES + opening))
    entries = entries[:opening] + entries[start : start + MOST_ENTRIES - opening]
    for disorder in chance.sample([subset, repeats, reordering], chance.randint(1, 3)):
        entries = disorder(chance, entries)
    times = sorted(entry["startedDateTime"] for entry in entries)
    har["log"]["entries"] = [entry | {"startedDateTime": time} for entry, time in zip(entries, times, strict=True)]
    return har


def send(episode, request):
    body, url = request.get("postData", {}), urlsplit(request["url"])
    headers = {"content-type": body.get("mimeType", "")}
    return episode.request(request["method"], f"{url.path}?{url.query}", body.get("text"), headers)


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_a_disordered_capture_is_learned_and_answers_its_own_calls(seed, tmp_path):
    har, capture = disordered(seed), tmp_path / "capture.har"
    capture.write_text(json.dumps(har))

    environment = rea_sim.load(capture, assume=seed % 2 == 1)

    episode, requests = environment.episode(), [entry["request"] for entry in har["log"]["entries"]]
    statuses = {send(episode, request).status for request in requests * 2}
    assert statuses - {501}, "nothing was answered"
    assert environment.model.origin in report(environment)
    assert environment.episode(episode.state()).state() == episode.state()
