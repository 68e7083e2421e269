"""What people rule on flights: the ledger, the plan, and applying them to the machine's runs."""
