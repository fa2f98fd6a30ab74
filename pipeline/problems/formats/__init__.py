"""Reading the files of any built-in problem: text, tables, workbooks, JSON and Parquet."""
