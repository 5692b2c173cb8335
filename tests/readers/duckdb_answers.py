"""Runs each query given, and prints their rows as JSON."""

import json
import sys

import duckdb

answers = []
for query in sys.argv[1:]:
    result = duckdb.execute(query)
    columns = [column[0] for column in result.description]
    answers.append([dict(zip(columns, row)) for row in result.fetchall()])
json.dump(answers, sys.stdout)
