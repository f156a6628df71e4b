"""Files of cases. A file gives records, each column takes a role, and a record becomes a case."""
