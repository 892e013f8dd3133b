"""The jobs on a Spark cluster. Tasks run the code of one machine on parts of the input; see docs/spark.md."""
