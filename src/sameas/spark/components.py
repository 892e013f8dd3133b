"""Connected components of pairs that no one task need hold."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from sameas.resolve.components import components
from sameas.runtime.codes import number
from sameas.runtime.pairs import pack_pairs
from sameas.spark.cluster import Cluster, scatter
from sameas.spark.messages import DRIVER, Inbox, Message
from sameas.spark.partitioner import Partitioner
from sameas.spark.rows import PAIRS, ends_of
from sameas.spark.transport import Messages

PAIRS_A_ROW = 10  # a task can join this many pairs in the memory of one row


def label_components(cluster: Cluster, pairs: Messages, name: str, count: int, partitioner: Partitioner) -> Messages:
    """Messages named "components", at the home of each `b`, with the lowest `a` of its component if that is another.

    `pairs` has about `count` pairs, in messages of this name. Each round joins what a task has into stars, and sends
    each ray to the parts of both its ends. When no task finds anything but stars, they are the components.
    """
    parts = 1 + count // (cluster.task_rows * PAIRS_A_ROW)
    output = cluster.run(partial(_join_stars, name, parts, partitioner), cluster.shuffle(parts, pairs))
    while parts > 1:
        output = cluster.run(
            partial(_join_stars, "rays", parts, partitioner), cluster.shuffle(parts, output.named("rays"))
        )
        if all(output.told["settled"]):
            break
    return output.named("components")


def _join_stars(name: str, parts: int, partitioner: Partitioner, inbox: Inbox) -> Iterator[Message]:
    pairs = pl.concat([PAIRS.to_frame(), *(own.select("a", "b") for own in inbox[name])])
    ends = ends_of(pairs).to_numpy()
    codes, examples = number(ends)
    nodes, lowest = ends[examples], components(len(examples), pack_pairs(*codes.reshape(2, -1)))
    rays = pl.DataFrame({"a": nodes[lowest], "b": nodes}).filter(pl.col("a") != pl.col("b"))
    yield Message(DRIVER, "settled", np.array_equal(lowest[codes[pairs.height :]], codes[: pairs.height]))
    own = rays.filter(pl.col("b") % parts == inbox.part)
    yield from partitioner.send(own, "b", "components")
    for end in ("a", "b") if parts > 1 else ():
        yield from scatter(rays, rays[end], parts, "rays")
