"""Measuring what a result holds."""

import pickle


def size_of(result: object) -> int:
    """Roughly its bytes in memory. Arrays are measured in place, not copied."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(result, protocol=5, buffer_callback=buffers.append)
    return len(rest) + sum(memoryview(buffer).nbytes for buffer in buffers)
