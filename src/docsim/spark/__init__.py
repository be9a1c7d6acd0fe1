"""`links` and `duplicates` on Spark, from DataFrame to DataFrame. Needs the extra `spark`."""

from docsim.spark.dataframes import duplicates, links

__all__ = ["duplicates", "links"]
