"""`links`, `duplicates`, `reuse` and `unique` on Spark, from DataFrame to DataFrame. Needs the extra `spark`."""

from docsim.spark.dataframes import duplicates, links, reuse
from docsim.spark.remainder import unique

__all__ = ["duplicates", "links", "reuse", "unique"]
