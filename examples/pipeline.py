"""Enqueues one archive as the pipeline does, and prints events until that submission has ended.

    NATS_URL=$(sudo cat /var/lib/graderd/nats-pipeline.url) python pipeline.py ID ROUND PARTICIPANT ARCHIVE

It reads through the pipeline's one consumer, so don't run it beside the real pipeline.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import sys
from pathlib import Path

import nats


async def enqueue_and_wait(submission: str, round_name: str, participant: str, archive: bytes) -> str:
    connection = await nats.connect(os.environ["NATS_URL"], inbox_prefix="_INBOX_pipeline")
    try:
        jetstream = connection.jetstream()
        sha256 = hashlib.sha256(archive).hexdigest()
        uploads = await jetstream.object_store("graderd-uploads")
        await uploads.put(submission, archive)
        message = {
            "version": 1,
            "id": submission,
            "round": round_name,
            "participant": participant,
            "archive": {"object": submission, "sha256": sha256},
        }
        await jetstream.publish("graderd.submit", json.dumps(message).encode())

        events = await jetstream.pull_subscribe_bind("pipeline", "GRADERD_EVENTS")
        while True:
            with contextlib.suppress(asyncio.TimeoutError):
                (delivery,) = await events.fetch(timeout=30)
                event = json.loads(delivery.data)
                print(json.dumps(event), flush=True)
                await delivery.ack_sync()
                if event["id"] == submission and event["type"] in ("graded", "failed", "rejected"):
                    return str(event["type"])
    finally:
        await connection.close()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    submission, round_name, participant, path = sys.argv[1:]
    ending = asyncio.run(enqueue_and_wait(submission, round_name, participant, Path(path).read_bytes()))
    sys.exit(ending != "graded")
