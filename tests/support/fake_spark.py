"""The few calls that docsim makes of a SparkContext, in this process: quick enough for hundreds of collections."""

from functools import reduce
from types import SimpleNamespace


class Rdd:
    def __init__(self, partitions):
        self.partitions = [list(partition) for partition in partitions]
        self._jrdd = SimpleNamespace(count=lambda: None)

    def getNumPartitions(self):
        return len(self.partitions)

    def mapPartitionsWithIndex(self, task, _=False):
        return Rdd(task(number, iter(rows)) for number, rows in enumerate(self.partitions))

    def partitionBy(self, count, _):
        """In reverse, since a shuffle promises no order."""
        rows = self.collect()[::-1]
        return Rdd([row for row in rows if row[0] == number] for number in range(count))

    def union(self, other):
        return Rdd(one + two for one, two in zip(self.partitions, other.partitions, strict=True))

    def persist(self, _):
        return self

    def collect(self):
        return [row for rows in self.partitions for row in rows]

    def treeReduce(self, combine, _):
        return reduce(combine, self.collect())


class Context:
    defaultParallelism = 2
    serializer = None

    def __init__(self, conf):
        self.getConf = lambda: conf

    def parallelize(self, items, count):
        return Rdd(items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count))

    def accumulator(self, value, _):
        return SimpleNamespace(value=value, add=value.update)

    def broadcast(self, value):
        return SimpleNamespace(value=value)

    def setJobDescription(self, _):
        pass
