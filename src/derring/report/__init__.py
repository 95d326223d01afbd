"""Results describe themselves as blocks of text and tables. This package lays blocks out for each medium."""
