"""The replication report. Every number and result in it is read from the tables."""
