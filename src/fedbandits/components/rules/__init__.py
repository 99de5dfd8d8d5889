"""Choice rules: from statistics and the contexts on offer to an arm and a layer."""
