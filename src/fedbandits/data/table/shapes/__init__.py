"""The shapes of data: events with a row for each arm, labelled rows, and logs of a policy."""
