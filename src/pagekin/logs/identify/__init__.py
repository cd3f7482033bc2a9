"""Who asked, and for what: clients, agents, hosts, assets and URLs."""
