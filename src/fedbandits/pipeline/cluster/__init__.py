"""What a study needs on a cluster: few long jobs, fitting requests, and no wait without end."""
