"""`links`, `duplicates` and `reuse` on Spark, from DataFrame to DataFrame. Needs the extra `spark`."""

from docsim.spark.dataframes import duplicates, links, reuse

__all__ = ["duplicates", "links", "reuse"]
