"""Characters and monsters: from stat blocks, sheets and the table's file."""
